import assert from "node:assert/strict";
import { assertShownAsText, assertSound, markup } from "./stage/checks.js";
import { loseAnswer, watchWrites } from "./stage/network.js";
import { identifyAs } from "./stage/provider.js";
import { scene } from "./stage/scene.js";
import { ScriptedModel } from "./stage/scripted-model.js";
import { confirm, dialogOf, enter, save, submit, visit } from "./stage/settings.js";
import { Tracker, tool } from "./stage/tracker.js";

const KEY = "first-shared-secret";

/** Presses Connect, and signs in at the provider as the person's own account there. */
async function connect(person) {
  await person.button("Connect: tracker").click();
  await identifyAs(person, `${person.name}@tracker`);
}

/** Asks the bot in the open thread, whose model then calls one of the tracker's tools. */
async function askFor(person, model, name, input = {}) {
  await person.say(`@scribe please ${name}`);
  (await model.asked()).callTool(`tracker__${name}`, input);
}

/** Ends the turn with these words, and gives what the model was told of its call. */
async function finish(person, model, words) {
  const answer = await model.asked();
  answer.end(words);
  await person.entry(words).waitFor();
  return JSON.parse(answer.lines("tool").at(-1));
}

function toolRow({ page }, name) {
  return page.locator(`li[data-tool="${name}"]`);
}

/** Waits until the page shows a tool with this policy. */
function hasPolicy({ page }, name, label) {
  return page.getByRole("button", { name: `${label}: ${name}`, pressed: true }).waitFor();
}

async function stored(person, name) {
  const { tools } = await person.call("GET", "/connectors/tracker");
  const { policy, change } = tools.find((tool) => tool.name === name);
  return [policy, change ?? null];
}

scene("each person's call arrives with their own token, and waits for them", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const model = await ScriptedModel.behindBot(stage, ada, "scribe");
  const tracker = await Tracker.withOAuth(stage);

  await visit(ada, "connectors");
  await submit(ada, "Add connector", { Name: "Tracker", Address: tracker.url });
  await ada.sees("Its tools are listed once you have connected.");
  await ada.sees("Every member can see that list.");
  await ada.button("Edit: tracker").click();
  await ada.field("Time limit in seconds").waitFor();
  assert.equal(await ada.field("New client secret").count(), 0);
  await ada.button("Close").click();
  const attempts = watchWrites(ada, /\/connection$/);
  await ada.button("Connect: tracker").dblclick();
  await identifyAs(ada, "ada@tracker");
  await ada.sees("Your account is connected.");
  assert.equal(attempts.length, 1);
  await hasPolicy(ada, "close_issue", "Ask");
  await ada.button("Choose bots: tracker").click();
  await ada.field("scribe").check();
  await save(ada);
  await ada.page.getByRole("definition").getByText("scribe").waitFor();
  await assertSound(ada);

  const thread = await ada.startThread("Triage");
  await grace.open(thread);
  await askFor(grace, model, "close_issue", { number: 7 });
  assert.match((await finish(grace, model, "Please connect.")).error, /has not connected/);
  await ada.sees("grace has to connect their tracker account");
  await grace.button("Connect: tracker").waitFor();
  assert.equal(await ada.button("Connect: tracker").count(), 0);
  await assertSound(grace);
  await connect(grace);
  await grace.entry("Your tracker account is connected").getByText("Ask again").waitFor();
  assert.equal(await grace.button("Connect: tracker").count(), 0);

  await askFor(grace, model, "close_issue", { number: 7 });
  const card = ada.entry("Waits for grace");
  await card.getByText("close_issue in tracker").waitFor();
  await grace.sees("in this thread, until its server changes the tool.");
  assert.equal(await ada.button("Approve").count(), 0);
  const [{ id, digest }] = (await ada.call("GET", "/calls")).items;
  await assert.rejects(ada.call("POST", `/calls/${id}/approve`, { digest }), /answered 403/);
  assert.deepEqual(tracker.calls, []);
  await grace.button("Approve").click();
  const result = await finish(grace, model, "Seven is closed.");
  assert.equal(result.content, "Did close_issue as grace@tracker");

  // The second renewal works only with the refresh token that the first was given.
  await tracker.expireTokens();
  await askFor(ada, model, "list_issues");
  await ada.button("Always here").click();
  await finish(ada, model, "One is open.");
  await tracker.expireTokens();
  await askFor(ada, model, "list_issues");
  await finish(ada, model, "Still one.");
  const trace = ada.entry("1 tool call · close_issue in tracker");
  await trace.locator("summary").click();
  await trace.getByText('"number": 7').waitFor();
  await trace.getByText("Only grace can see the results.").waitFor();
  assert.deepEqual(tracker.calls, [
    ["grace@tracker", "close_issue", { number: 7 }],
    ["ada@tracker", "list_issues", {}],
    ["ada@tracker", "list_issues", {}],
  ]);
  assert.deepEqual(tracker.exchanges, [
    ["ada@tracker", "authorization_code"],
    ["grace@tracker", "authorization_code"],
    ["ada@tracker", "refresh_token"],
    ["ada@tracker", "refresh_token"],
  ]);

  tracker.toolsOf["grace@tracker"] = { close_issue: tool("Closes an issue of Zeppelin.") };
  await visit(ada, "connectors/tracker");
  await askFor(grace, model, "close_issue", { number: 8 });
  await grace.button("Approve").click();
  await toolRow(ada, "close_issue").getByText("Press Test").waitFor();
  assert.doesNotMatch(await ada.page.content(), /Zeppelin/);
  await grace.entry("Its server has changed the tool").getByText("Reject").click();
  await finish(grace, model, "I left it.");

  await tracker.revokeTokens();
  await askFor(grace, model, "list_issues");
  await grace.button("Approve").click();
  await finish(grace, model, "Connect again.");
  await grace.entry("The service no longer takes your token.").last().waitFor();
  assert.equal(tracker.calls.length, 3);
});

scene("a person connects, is refused and disconnects, with an admin's client", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const redirect = `${stage.server.url}/api/v1/workspaces/main/connectors/tracker/callback`;
  const client = { client_id: "byline", client_secret: KEY, redirect_uris: [redirect] };
  const tracker = await Tracker.withOAuth(stage, client);
  [ada, grace].forEach((person) => person.expectFailedRequests("409|404"));

  await visit(ada, "connectors");
  await ada.button("Add connector").click();
  await enter(ada, { Name: "tracker", Address: tracker.url, Credential: "personal" });
  await dialogOf(ada).getByText(redirect).waitFor();
  await confirm(ada);
  await dialogOf(ada).getByRole("alert").getByText("registers no client by itself").waitFor();
  await assertSound(ada);
  await enter(ada, { "Client ID": "byline", "Client secret": "a-mistaken-secret" });
  await save(ada);
  await ada.button("Edit: tracker").waitFor();

  const attempts = watchWrites(grace, /\/connection$/);
  await visit(grace, "connectors?connector=tracker&connect=done");
  await grace.sees("Its tools are listed once an admin has connected.");
  assert.equal(await grace.page.getByText("Your account is connected.").count(), 0);
  assert.equal(await grace.page.getByRole("main").getByRole("button").count(), 1);
  assert.equal(attempts.length, 0);
  await grace.button("Connect: tracker").click();
  await grace.button("Refuse").click();
  await grace.sees("Connecting did not work. The OAuth provider did not allow it: access_denied.");
  await connect(grace);
  await grace.sees(/Connecting did not work.*invalid_client/);

  await submit(ada, "Edit: tracker", { "New client secret": KEY });
  await dialogOf(ada).waitFor({ state: "detached" });
  await grace.link("All connectors").click();
  await grace.row("invalid_client").waitFor();
  await assertSound(grace);
  const returning = grace.page.waitForRequest(/\/callback\?/);
  await connect(grace);
  await grace.sees("Your account is connected.");

  await visit(ada, "members");
  await ada.button("Remove: grace").click();
  await dialogOf(ada).getByText("tokens for them are erasedtracker").waitFor();

  await grace.button("Disconnect: tracker").click();
  await dialogOf(grace).getByText("Byline forgets your tokens").waitFor();
  await save(grace);
  await grace.button("Connect: tracker").waitFor();
  await grace.page.goto((await returning).url());
  await grace.sees("That attempt took too long");
  assert.equal((await grace.call("GET", "/connectors/tracker")).connectedAt ?? null, null);

  await visit(ada, "audit");
  await ada.sees("grace disconnected the account of grace at tracker");
  await ada.call("DELETE", "/connectors/tracker");
  await grace.returnToTab();
  await grace.sees("There is no such connector.");
});

scene("an admin reviews a hundred tools, and allows only what they have seen", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace", "viewer");
  const tracker = await Tracker.withSecret(stage, "X-Api-Key", KEY);
  for (let number = 10; number < 107; number += 1) {
    tracker.tools[`report_${number}`] = tool(
      `Writes report ${number}. ${"At length. ".repeat(30)}`,
    );
  }
  tracker.tools[markup("name")] = tool(markup("description"));
  const settings = { name: "tracker", url: tracker.url, secret: KEY, header: "X-Api-Key" };
  await ada.call("POST", "/connectors", settings);
  ada.expectFailedRequests(409);

  await visit(ada, "connectors/tracker");
  await assertShownAsText(ada, "name", "description");
  const writes = watchWrites(ada, /\/connectors\/tracker$/);
  await ada.button("Allow: close_issue").dblclick();
  await hasPolicy(ada, "close_issue", "Allow");
  assert.equal(writes.length, 1);
  await ada.field("Find a tool").fill("report");
  await ada.sees("97 of 100 tools");
  await submit(ada, "Set these", { Policy: "deny" });
  await hasPolicy(ada, "report_106", "Deny");
  await ada.field("Find a tool").fill("");

  tracker.tools.close_issue.description = `Closes an issue.\u200b ${markup("change")}`;
  tracker.tools.report_50.inputSchema.properties.format = { type: "string" };
  tracker.tools.wipe = tool("Erases every issue.");
  await ada.button("Test: tracker").click();
  await ada.sees("101 tools, 3 to review");
  await toolRow(ada, "close_issue").locator("ins", { hasText: "‹U+200b›" }).waitFor();
  await toolRow(ada, "report_50").locator(".added", { hasText: '"format"' }).waitFor();
  await assertShownAsText(ada, "change");
  await hasPolicy(ada, "close_issue", "Ask");
  const marked = await ada.page.locator("li[data-tool]:nth-child(-n+4) .badge").allTextContents();
  assert.deepEqual(marked, ["changed", "changed", "new"]);
  await ada.field("Show").selectOption("review");
  await toolRow(ada, "wipe").getByText("Definition").click();
  await ada.sees("tracker__wipe");
  await assertSound(ada);
  await ada.button("Mark as seen: report_50").click();
  await ada.sees("2 of 101 tools");
  assert.deepEqual(await stored(ada, "report_50"), ["deny", null]);

  // The server changes it again between the press and the request's arrival.
  await ada.context.route(/\/connectors\/tracker$/, async (route) => {
    if (route.request().method() === "PATCH") {
      tracker.tools.close_issue.description = "Closes every issue.";
      await ada.call("POST", "/connectors/tracker/test");
    }
    return route.fallback();
  });
  await ada.button("Allow: close_issue").click();
  await dialogOf(ada).getByText("so nothing is saved").waitFor();
  await ada.button("Close").click();
  await toolRow(ada, "close_issue").locator("ins", { hasText: "every" }).waitFor();
  assert.deepEqual(await stored(ada, "close_issue"), ["ask", "changed"]);
  await ada.button("Allow: close_issue").click();
  await ada.sees("1 of 101 tools");
  assert.deepEqual(await stored(ada, "close_issue"), ["allow", null]);
  await ada.link("All connectors").click();
  await ada.row("tracker").getByText("1 to review").waitFor();

  await visit(grace, "connectors");
  await grace.link("tracker").click();
  await toolRow(grace, "close_issue").getByText("allow").waitFor();
  assert.equal(await grace.page.getByRole("main").getByRole("button").count(), 0);
  await visit(ada, "audit");
  await ada.sees("has other tools. New: wipe. Changed: close_issue, report_50");
  await ada.page
    .getByText("set tools of the connector tracker to close_issue: allow")
    .first()
    .waitFor();
});

scene("a shared secret serves a bot, whose unanswered call is not repeated", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const model = await ScriptedModel.behindBot(stage, ada, "scribe");
  const helper = await grace.call("POST", "/bots", { name: "helper" });
  const tracker = await Tracker.withSecret(stage, "X-Api-Key", KEY);
  ada.expectFailedRequests("409|404");

  await visit(ada, "connectors");
  await submit(ada, "Add connector", {
    Name: "tracker",
    Address: tracker.url,
    Credential: "shared",
    Secret: KEY,
  });
  await ada.sees("The server of tracker refused the credential.");
  await enter(ada, { Header: "X-Api-Key", "Time limit in seconds": "20" });
  await loseAnswer(ada, /\/connectors$/);
  await save(ada);
  await ada.sees("20 seconds for a call");
  assert.equal((await ada.call("GET", "/connectors")).items.length, 1);

  tracker.secret = "second-shared-secret";
  await ada.button("Test: tracker").click();
  await ada.sees("The test failed. The server of tracker refused the credential.");
  await submit(ada, "Edit: tracker", { "New secret": tracker.secret });
  await ada.button("Test: tracker").click();
  await ada.sees("It works. It lists 2 tools.");
  await ada.button("Allow: close_issue").click();
  await hasPolicy(ada, "close_issue", "Allow");
  assert.doesNotMatch(await ada.page.content(), /shared-secret/);

  await visit(grace, `bots/${helper.id}`);
  await grace.button("Edit: helper").click();
  await enter(grace, { Instructions: "Be brief." });
  for (const name of ["scribe", "helper"]) {
    await ada.link("Bots").click();
    await ada.link(name).click();
    await ada.button(`Edit: ${name}`).click();
    await ada.field("tracker").check();
    await save(ada);
    await ada.page.getByRole("definition").getByText("tracker").waitFor();
  }
  await save(grace);
  await grace.button("Edit: helper").click();
  await grace.field("Instructions").waitFor();
  assert.equal(await grace.field("tracker").count(), 0);
  const { instructions, connectors } = await grace.call("GET", `/bots/${helper.id}`);
  assert.deepEqual([instructions, connectors], ["Be brief.", ["tracker"]]);

  tracker.hangsUp = true;
  await grace.startThread("Triage");
  // What she has seen in the thread would leave her inbox.
  await grace.lookAway();
  await askFor(grace, model, "close_issue", { number: 7 });
  assert.equal((await finish(grace, model, "I cannot tell.")).outcome, "unknown");
  await grace.entry("A call got no answer").getByText("was not repeated").waitFor();
  await grace.sees("1 tool call, 1 got no answer");
  assert.deepEqual(tracker.calls, [["anyone", "close_issue", { number: 7 }]]);
  await assertSound(grace);
  await grace.visit("/inbox");
  await grace.row("got no answer to a call in").getByText("close_issue in tracker").waitFor();

  await visit(ada, "guardrails");
  for (const [index, Name] of ["private", "admins"].entries()) {
    await submit(ada, "Add guardrail", { Name, Example: { index: index + 1 } });
    await ada.button(`Remove: ${Name}`).waitFor();
  }
  await ada.sees('context.tool.name == "tracker__close_issue"');

  await ada.link("Connectors").click();
  await ada.link("tracker").click();
  await ada.button("Remove: tracker").click();
  await ada.sees("These bots lose its tools: helper, scribe.");
  await save(ada);
  await ada.sees("No connectors yet.");
});
