// A save in the settings changes what its person changed, and nothing else.

import assert from "node:assert/strict";
import { on } from "node:events";
import { createServer } from "node:http";
import { assertShownAsText, assertSound, markup } from "./stage/checks.js";
import { listen } from "./stage/loopback.js";
import { loseAnswers, watchWrites } from "./stage/network.js";
import { install, manualRule } from "./stage/rules.js";
import { shellEnvironment } from "./stage/sandbox.js";
import { chat, scene } from "./stage/scene.js";
import { ScriptedModel } from "./stage/scripted-model.js";
import { confirm, enter, save, submit, visit } from "./stage/settings.js";

const MORE = "Set-up, network, secrets and limits";
const PRICES = "Prices, limits and images";
const MODEL = { name: "main", api: "openai", baseUrl: "http://127.0.0.1/v1", model: "unused" };

function seesClash(person, label) {
  return person.sees(`Someone has changed “${label}” since you opened this form`);
}

async function only(person, path) {
  const { items } = await person.call("GET", path);
  assert.equal(items.length, 1);
  return items[0];
}

scene("adding a name that is taken leaves what has it alone", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  ada.expectFailedRequests(409);
  await shellEnvironment(ada, { variables: { CI: "1" } });
  await ada.call("POST", "/destinations", { name: "pager", url: "http://127.0.0.1/", secret: "s" });
  await ada.call("POST", "/secrets", { name: "TOKEN", value: "first-value" });
  for (const [section, opener, values] of [
    ["environments", "Add environment", { Name: "shell", "Agent's command": "true" }],
    ["destinations", "Add destination", { Name: "pager", Address: "http://127.0.0.1:81/" }],
    ["secrets", "Add personal secret", { Name: "TOKEN", Value: "second-value" }],
  ]) {
    const before = await only(ada, `/${section}`);
    await visit(ada, section);
    await submit(ada, opener, values);
    await ada.sees("already exists, and was left as it is");
    assert.deepEqual(await only(ada, `/${section}`), before);
  }
});

scene("an environment's edit keeps what is hidden, and what others changed", async (stage) => {
  const ada = await stage.signedIn("ada");
  const settings = { setup: "a\r\nb", variables: { A: `"b c" \\` }, limits: { diskMib: 77 } };
  await shellEnvironment(ada, settings);
  await visit(ada, "environments");
  const writes = watchWrites(ada, /environments/);
  await ada.button("Edit: shell").click();
  await ada.field(MORE).check();
  assert.equal(await ada.field("Disk in MiB").inputValue(), "77");
  await save(ada);
  assert.equal(writes.length, 0);

  await ada.button("Edit: shell").click();
  await enter(ada, { "Agent's command": "bash" });
  const theirs = await shellEnvironment(ada, { ...settings, secrets: ["TOKEN"] });
  await save(ada);
  assert.equal(writes[0].postDataJSON().baseRevision, 2);
  const agent = { protocol: "command", command: ["bash"] };
  assert.deepEqual(await only(ada, "/environments"), { ...theirs, agent, revision: 3 });

  await ada.sees("Runs bash");
  await ada.button("Edit: shell").click();
  await ada.field(MORE).check();
  await enter(ada, { "Disk in MiB": "88" });
  await shellEnvironment(ada, { limits: { diskMib: 99 } });
  await confirm(ada);
  await seesClash(ada, "Disk in MiB");
  ada.expectFailedRequests(404);
  await ada.call("DELETE", "/environments/shell");
  await confirm(ada);
  await ada.sees("This has been removed since you opened the form");
  assert.deepEqual((await ada.call("GET", "/environments")).items, []);
});

scene("a destination keeps its secret, but not for a new host", async (stage) => {
  const ada = await stage.signedIn("ada");
  async function receiver() {
    const server = createServer((_, response) => response.end());
    return {
      requests: on(server, "request"),
      url: `http://127.0.0.1:${await listen(stage, server)}`,
    };
  }
  async function sent({ requests }) {
    await ada.call("POST", "/rules/page/runs", {});
    const [{ url, headers }] = (await requests.next()).value;
    return [url, headers["x-token"] ?? headers.authorization];
  }
  const [first, second] = [await receiver(), await receiver()];
  const destination = { name: "pager", url: first.url, secret: "one", header: "X-Token" };
  await ada.call("POST", "/destinations", destination);
  const step = 'do = "http"\ndestination = "pager"';
  await install(ada, manualRule("page", 'destinations = ["pager"]', step));
  await visit(ada, "destinations");
  await ada.button("Replace: pager").click();
  await enter(ada, { Address: `${first.url}/moved` });
  await assertSound(ada);
  await save(ada);
  assert.deepEqual(await sent(first), ["/moved", "one"]);

  await submit(ada, "Replace: pager", { Address: second.url });
  await ada.sees("The saved secret is never sent to a new host; enter it again");
  await enter(ada, { Secret: "two" });
  await ada.field("Go back to a bearer token").check();
  await save(ada);
  assert.deepEqual(await sent(second), ["/", "Bearer two"]);

  await ada.sees(second.url);
  await ada.button("Replace: pager").click();
  await enter(ada, { Address: first.url });
  await ada.field("Remove the secret").check();
  await save(ada);
  assert.deepEqual(await sent(first), ["/", undefined]);
});

scene("a budget keeps a cap until it is lifted", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const caps = () => only(ada, "/budgets").then(({ tokens, cost }) => [tokens, cost]);
  const { id } = await ada.call("POST", "/budgets", { period: "month", tokens: 1000 });
  await visit(ada, "usage");
  await submit(ada, "Set budget", { Cost: "5" });
  await ada.sees("Cost 0.00 of 5.00");
  assert.deepEqual(await caps(), [1000, 5]);

  await submit(ada, "Edit: Whole workspace, each month", { Tokens: "", Cost: "" });
  await ada.sees("A budget needs one cap");
  await enter(ada, { Cost: "5" });
  await ada.call("PATCH", `/budgets/${id}`, { cost: 0 });
  await save(ada);
  assert.deepEqual(await caps(), [null, 0]);
});

scene("a blocked member sees the budgets that bind them, and which is spent", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  await ScriptedModel.behindBot(stage, ada, "scribe");
  const scribe = await only(ada, "/bots");
  for (const budget of [
    { tokens: 1000 },
    { principalId: grace.id, cost: 5 },
    { principalId: scribe.id, tokens: 0, cost: 5 },
    { principalId: ada.id, tokens: 0 },
  ]) {
    await ada.call("POST", "/budgets", { period: "day", ...budget });
  }
  await visit(grace, "usage");
  await grace
    .row("scribe, each day")
    .getByText(/an owner raises the token cap$/)
    .waitFor();
  const names = await grace.row("each day").locator(".item-name").allTextContents();
  assert.deepEqual(names.sort(), [
    "Whole workspace, each day0%",
    "grace, each day0%",
    "scribe, each dayused up",
  ]);
  await assertSound(grace);
});

scene("emptied settings are removed, and a key goes only to the address shown", async (stage) => {
  const ada = await stage.signedIn("ada");
  const settings = { apiKey: "old", inputPrice: 1, outputPrice: 2, maxOutputTokens: 500 };
  await ada.call("POST", "/models", { ...MODEL, ...settings });
  await visit(ada, "models");
  await ada.button("Edit: main").click();
  await ada.field(PRICES).check();
  await enter(ada, { "Input price": "", "Output cap": "", Images: "Never send" });
  // The window in force is not the owner's, and a provider's address can be put back.
  assert.equal(await ada.field("Context window").inputValue(), "");
  await enter(ada, { Provider: "Ollama", Address: MODEL.baseUrl });
  await ada.call("PATCH", "/models/main", { outputPrice: 3, model: "theirs" });
  await save(ada);
  const saved = await only(ada, "/models");
  const mine = { inputPrice: null, maxOutputTokens: null, images: false, provider: "ollama" };
  const kept = { outputPrice: 3, model: "theirs", hasKey: true, baseUrl: MODEL.baseUrl };
  assert.deepEqual(saved, { ...saved, ...mine, ...kept });
  assert.deepEqual(saved.chosen.sort(), ["images", "provider"]);

  await ada.sees("theirs");
  const writes = watchWrites(ada, /models/);
  await submit(ada, "Edit: main", { Address: "http://127.0.0.1:81/v1" });
  await ada.sees("The saved key is never sent to a new host");
  await enter(ada, { Address: MODEL.baseUrl, "API key": "new" });
  await ada.call("PATCH", "/models/main", { baseUrl: "http://127.0.0.1:82/v1", apiKey: "other" });
  await confirm(ada);
  await seesClash(ada, "Address");
  assert.equal(writes.length, 0);
});

scene("two edits of one field are both kept until the person chooses", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const { id } = await ada.call("POST", "/bots", { name: "scribe", instructions: "First." });
  const path = `/bots/${id}`;
  await ada.visit(`/settings${path}`);
  const writes = watchWrites(ada, /bots/);
  await ada.button("Edit: scribe").click();
  await enter(ada, { Instructions: "Mine.", Documents: "direct" });
  const theirs = { instructions: markup("theirs"), writePolicy: "none", trigger: "follow" };
  await ada.call("PATCH", path, theirs);
  await confirm(ada);
  await seesClash(ada, "Instructions");
  await seesClash(ada, "Documents");
  await assertShownAsText(ada, "theirs");
  await assertSound(ada);
  assert.equal(await ada.field("Instructions").inputValue(), "Mine.");
  assert.equal(writes.length, 0);

  await ada.button("Use theirs: Documents").click();
  await save(ada);
  assert.deepEqual(writes[0].postDataJSON(), { instructions: "Mine." });
  const bot = await ada.call("GET", path);
  assert.deepEqual(bot, { ...bot, ...theirs, instructions: "Mine." });
});

scene("a save whose answer was lost does not clash with itself", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  await shellEnvironment(ada);
  await visit(ada, "environments");
  const mend = await loseAnswers(ada, /\/revisions$/);
  await submit(ada, "Edit: shell", { "Agent's command": "bash" });
  await ada.sees("This may have gone through");
  mend();
  await save(ada);
  const { revision, agent } = await only(ada, "/environments");
  assert.deepEqual([revision, agent.command], [2, ["bash"]]);
});

scene("kinds, roles, secrets and hosts keep what was set meanwhile", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  await ada.call("POST", "/kinds", { name: "incident", schema: {} });
  await visit(ada, "kinds");
  await ada.button("Edit: incident").click();
  await ada.field("Bots and rules only propose").check();
  await ada.call("PATCH", "/kinds/incident", { schema: { required: ["cause"] } });
  await save(ada);
  const kind = (await ada.call("GET", "/kinds")).items.find(({ name }) => name === "incident");
  assert.deepEqual([kind.schema, kind.proposalsOnly], [{ required: ["cause"] }, true]);

  await visit(ada, "members");
  await ada.button("Change role: grace").click();
  await enter(ada, { Role: "admin" });
  await ada.call("PATCH", `/members/${grace.id}`, { role: "viewer" });
  await confirm(ada);
  await seesClash(ada, "Role");
  assert.equal((await grace.call("GET", "/me")).role, "viewer");

  const setSecret = (value) => ada.call("POST", "/secrets", { name: "OURS", value, shared: true });
  await setSecret("first-value");
  await visit(ada, "secrets");
  await ada.button("Replace: OURS").click();
  await enter(ada, { Value: "value-of-mine" });
  await setSecret("value-of-theirs");
  await confirm(ada);
  await seesClash(ada, "Value");
  await save(ada);
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  const { items } = await ada.post(thread, chat("value-of-theirs value-of-mine"));
  assert.match(items[0].payload.text, /^value-of-theirs (?!value-of-mine)/);

  await visit(ada, "notifications");
  await ada.button("Allow a host").click();
  await enter(ada, { Host: "mine.example" });
  await ada.call("POST", "/forwarding/hosts", { hosts: ["theirs.example"] });
  await save(ada);
  const { allowedHosts } = await ada.call("GET", "/forwarding");
  assert.deepEqual(allowedHosts, ["theirs.example", "mine.example"]);
});
