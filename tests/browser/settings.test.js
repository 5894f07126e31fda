import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { neededFor } from "../../crates/byline-server/web/settings/access/actions.js";
import { outsideBot } from "./stage/agents.js";
import { SCREENS, assertFits } from "./stage/checks.js";
import { PASSWORD } from "./stage/person.js";
import { chat, scene } from "./stage/scene.js";
import { confirm, enter, submit, visit } from "./stage/settings.js";

const MARKUP = `<img src=x onerror=alert(1)><b>bold</b>`;

/** Takes what a dialog shows once, and closes it. */
async function shownOnce(person) {
  const text = await person.page.getByRole("dialog").locator("code").textContent();
  await person.button("Close").click();
  return text;
}

scene("each role is offered only the sections that it may use", async ({ member }) => {
  const ada = await member("ada");
  const vera = await member("vera", "viewer");
  const offered = async (person) => {
    await person.page.getByRole("link", { name: "Settings" }).click();
    const menu = person.page.getByRole("navigation", { name: "Settings" });
    await menu.waitFor();
    return menu.getByRole("link").allTextContents();
  };
  const open = [
    "My account",
    "Notifications",
    "Keys",
    "Members",
    "Groups",
    "Usage",
    "Bots",
    "Connectors",
    "Who may",
  ];
  assert.deepEqual(await offered(vera), open);
  assert.ok((await offered(ada)).includes("Audit log"));

  await visit(vera, "audit");
  await vera.sees("It needs the admin role");
  await ada.call("PATCH", `/members/${vera.id}`, { role: "admin" });
  await vera.sees("Export CSV");
});

scene("a person changes their password, signs out and signs in with it", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  ada.expectFailedRequests("400|401|403");
  await visit(ada, "account");
  await enter(ada, { "Current password": "not the one", "New password": "another phrase" });
  await ada.button("Change password").click();
  await ada.page
    .getByRole("alert")
    .filter({ hasText: /password/i })
    .waitFor();
  await enter(ada, { "Current password": PASSWORD });
  await ada.button("Change password").click();
  await ada.sees("Your password is changed");

  await ada.row("ada").getByRole("button", { name: "Sign out" }).click();
  await ada.submitCredentials("Sign in", "another phrase");
  await ada.sees("Signed in as");
});

scene("an owner changes a role, then removes a member and hands on a bot", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  grace.expectFailedRequests(401);
  const bot = await outsideBot(grace, "scribe");
  await visit(ada, "members");
  await submit(ada, "Change role: grace", { Role: "admin" });
  await ada.row("grace").getByText("admin").waitFor();

  await ada.button("Remove: grace").click();
  await ada.sees("Keys that stop working");
  await ada.page.getByRole("dialog").getByText("scribe", { exact: true }).waitFor();
  await enter(ada, { "Hand bots and reviews to": "ada" });
  await ada.sees("Bots that ada keeps instead");
  await confirm(ada);
  await ada.row("grace").waitFor({ state: "detached" });
  assert.equal((await ada.call("GET", `/bots/${bot.id}`)).keeperId, ada.id);
});

scene("an invite admits its role, and a revoked one is gone", async ({ signedIn, visitor }) => {
  const ada = await signedIn("ada");
  await visit(ada, "invites");
  await submit(ada, "New invite", { Role: "viewer" });
  const vera = await visitor("vera");
  await vera.join(await shownOnce(ada));
  assert.equal((await vera.call("GET", "/me")).role, "viewer");
  await ada.sees("No open invites");

  await submit(ada, "New invite");
  await shownOnce(ada);
  await submit(ada, "Revoke: Invite for one member");
  await ada.sees("No open invites");
  assert.deepEqual((await ada.call("GET", "/invites")).items, []);
});

scene("a key is shown once, keeps to its scope and can be revoked", async (stage) => {
  const { server } = stage;
  const ada = await stage.signedIn("ada");
  const launch = await ada.call("POST", "/threads", { title: "Launch" });
  const other = await ada.call("POST", "/threads", { title: "Other" });
  await visit(ada, "keys");
  await ada.button("New key").click();
  await enter(ada, { Name: "reader", Expires: "7" });
  await ada.field("Read only").check();
  await ada.field("Only some threads").check();
  await confirm(ada);
  await ada.sees("Choose at least one thread");
  await ada.page.getByRole("checkbox", { name: "Launch" }).check();
  await confirm(ada);
  const key = await shownOnce(ada);
  await ada.row("Only in Launch").getByText("Expires").waitFor();
  assert.equal((await ada.page.content()).includes(key), false);

  const read = (thread) => server.call(key, "GET", `/threads/${thread.id}`);
  assert.equal((await read(launch)).title, "Launch");
  await assert.rejects(read(other), /answered 40[34]/);
  await assert.rejects(server.call(key, "POST", `/threads/${launch.id}/entries`, chat("x")), /403/);
  await submit(ada, "Revoke: reader");
  await ada.row("reader").waitFor({ state: "detached" });
  await assert.rejects(read(launch), /answered 401/);
});

scene("a keeper makes an outside bot and its key, and an admin transfers it", async (stage) => {
  const ada = await stage.member("ada");
  const grace = await stage.signedIn("grace");
  await visit(grace, "bots");
  await submit(grace, "New bot", { Name: "scribe", Instructions: "Take notes." });
  await grace.page.getByRole("link", { name: "scribe" }).click();
  await grace.sees("It acts as itself");
  await submit(grace, "Edit: scribe", { Instructions: "", Documents: "direct" });
  await grace.row("Edits directly").waitFor();
  assert.equal((await grace.call("GET", "/bots")).items[0].instructions, "");
  await submit(grace, "New key", { Name: "server" });
  const key = await shownOnce(grace);
  assert.equal((await stage.server.call(key, "GET", "/me")).name, "scribe");

  await ada.page.goto(grace.page.url());
  await ada.row("server").waitFor();
  assert.equal(await ada.button("New key").count(), 0);
  await grace.page.close();
  await submit(ada, "Transfer: scribe", { "New keeper": "ada" });
  await ada.sees("Kept by ada");
  await assert.rejects(stage.server.call(key, "GET", "/me"), /answered 401/);
  await ada.page.getByRole("link", { name: "scribe" }).click();
  // If the removal's entry arrives before its answer, the page asks for the bot's keys once more.
  ada.expectFailedRequests(404);
  await submit(ada, "Remove: scribe");
  await ada.sees("No bots yet");
});

scene("secrets are write-only, and only admins set shared ones", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  await visit(ada, "secrets");
  await submit(ada, "Add personal secret", { Name: "MINE", Value: "first-value" });
  await submit(ada, "Add shared secret", { Name: "OURS", Value: "second-value" });
  await submit(ada, "Replace: OURS", { Value: "third-value" });
  await ada.page.getByRole("dialog").waitFor({ state: "detached" });
  assert.doesNotMatch(await ada.page.content(), /(first|second|third)-value/);
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  const { items } = await ada.post(thread, chat("second-value third-value"));
  assert.match(items[0].payload.text, /^second-value (?!third-value)/);

  await visit(grace, "secrets");
  await grace.row("OURS").waitFor();
  assert.equal(await grace.row("MINE").count(), 0);
  assert.equal(await grace.row("OURS").getByRole("button").count(), 0);
  await submit(ada, "Remove: OURS");
  await ada.sees("No shared secrets");
});

scene("a kind holds documents to its schema", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  await visit(ada, "kinds");
  await submit(ada, "New kind", { Name: "incident", "JSON Schema": "{" });
  await ada.sees("The schema is not valid JSON");
  await enter(ada, { "JSON Schema": `{"required": ["cause"]}` });
  await confirm(ada);
  await ada.button("Edit: incident").click();
  await ada.field("Bots and rules only propose").check();
  await confirm(ada);
  await ada.row("incident").getByText("only propose").waitFor();
  const unfit = { kind: "incident", name: "outage", content: {} };
  await assert.rejects(ada.call("POST", "/artifacts", unfit), /cause/);
  await submit(ada, "Remove: incident");
  await ada.row("incident").waitFor({ state: "detached" });
});

scene("an owner takes over a private thread, then grants and revokes it", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  const vera = await signedIn("vera", "viewer");
  const thread = await grace.call("POST", "/threads", { title: "Payroll", private: true });
  await visit(ada, "grants");
  await ada.sees("Nothing private is open to you");
  await submit(ada, "Take over…", { "Link or ID": thread.id });
  await submit(ada, "Grant access", { Member: "vera", Expires: "1" });
  await ada
    .row("vera")
    .getByText(/^Expires/)
    .waitFor();
  assert.equal((await vera.call("GET", `/threads/${thread.id}`)).title, "Payroll");
  await submit(ada, "Revoke: vera");
  await ada.row("vera").waitFor({ state: "detached" });
  await assert.rejects(vera.call("GET", `/threads/${thread.id}`), /answered 404/);
});

scene("a guardrail refuses, and explain and the audit log name it", async (stage) => {
  const { server } = stage;
  const ada = await stage.signedIn("ada");
  const bot = await outsideBot(ada, "scribe");
  const startThread = () => server.call(bot.key, "POST", "/threads", { title: "Mine" });
  await visit(ada, "guardrails");
  await submit(ada, "Add guardrail", { Name: "no-bot-threads" });
  await ada.row("no-bot-threads").waitFor();
  await assert.rejects(startThread(), /answered 403/);

  await visit(ada, "explain");
  await enter(ada, { Action: "create_thread" });
  await ada.button("Explain").click();
  await ada.row("ada").getByText("allowed").waitFor();
  assert.equal(await ada.row("scribe").count(), 0);
  await enter(ada, { Who: "scribe" });
  await ada.button("Explain").click();
  await ada.row("no-bot-threads").getByText("refused", { exact: true }).waitFor();
  for (const option of await ada.field("Action").locator("option").all()) {
    const action = await option.getAttribute("value");
    const answer = ada.call("GET", `/access/who?action=${action}`);
    await (neededFor(action) ? assert.rejects(answer, /needs_resource/, action) : answer);
  }

  await visit(ada, "audit");
  await ada.row("Add guardrail").waitFor();
  await enter(ada, { Outcome: "refused" });
  await ada.row("Add guardrail").waitFor({ state: "detached" });
  await ada.row("no-bot-threads").getByText("scribe").waitFor();
  async function exported(format) {
    const download = ada.page.waitForEvent("download");
    await ada.page.getByRole("link", { name: `Export ${format}` }).click();
    return (await readFile(await (await download).path(), "utf8")).trim().split("\n");
  }
  assert.match((await exported("CSV"))[1], /refused.*no-bot-threads/);
  const actions = (await exported("JSON Lines")).map((line) => JSON.parse(line).action);
  assert.deepEqual(actions, ["create_thread"]);

  await visit(ada, "guardrails");
  await submit(ada, "Remove: no-bot-threads");
  await ada.sees("No guardrails");
  assert.equal((await startThread()).title, "Mine");
});

scene("the audit log pages back, and filters by day", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  await ada.post(thread, Array(60).fill(chat("Again")));
  await visit(ada, "audit");
  await ada.button("Show older").click();
  await ada.row("Create thread").waitFor();
  assert.equal(await ada.row("Post message").count(), 60);
  await enter(ada, { To: "2001-01-01" });
  await ada.sees("Nothing matches");
});

for (const [screen, viewport] of Object.entries(SCREENS)) {
  scene(`on a ${screen}, settings fit, pass axe and keep markup as text`, async (stage) => {
    const ada = await stage.member("ada");
    await ada.page.setViewportSize(viewport);
    const post = (path, body) => ada.call("POST", path, body);
    const thread = await post("/threads", { title: MARKUP, private: true });
    await post("/artifacts", { kind: "doc", name: MARKUP, content: "", private: true });
    await post("/keys", { name: MARKUP, scope: { threadIds: [thread.id] } });
    await post("/models", { name: "m", api: "openai", baseUrl: stage.server.url, model: MARKUP });
    const bot = await post("/bots", { name: "scribe", instructions: MARKUP });
    await post("/kinds", { name: "incident", schema: { title: MARKUP } });
    await post("/budgets", { period: "day", tokens: 1000 });
    const policy = `forbid (principal, action, resource) when { principal.name == "${MARKUP}" };`;
    await post("/guardrails", { name: "odd", policy });
    const run = await post("/runs", { kind: "local", parentThreadId: thread.id, title: MARKUP });
    const report = { type: "pi.assistant", text: "Done", usage: { input: 5, output: 5 } };
    await stage.server.call(run.token, "POST", `/threads/${run.threadId}/entries`, report);

    async function check() {
      await ada.assertAccessible();
      assert.equal(await ada.page.locator(":is(main, dialog) :is(img, b)").count(), 0);
      await assertFits(ada);
    }

    const pages = [
      { path: "account" },
      { path: "keys", quotes: true, dialog: "New key" },
      { path: "members" },
      { path: "invites" },
      { path: "kinds", dialog: "Edit: incident" },
      { path: "usage" },
      { path: "bots", dialog: "New bot" },
      { path: `bots/${bot.id}`, quotes: true, dialog: "Remove: scribe" },
      { path: "models", quotes: true, dialog: "Edit: m" },
      { path: "secrets" },
      { path: "grants", quotes: true },
      { path: `grants/${thread.id}`, quotes: true },
      { path: "guardrails", quotes: true },
      { path: "explain", quotes: true },
      { path: "audit", quotes: true },
    ];
    for (const { path, quotes, dialog } of pages) {
      await visit(ada, path);
      await ada.page.locator(".settings-body .card").first().waitFor();
      if (quotes) {
        const text = await ada.page.locator(".settings-body").textContent();
        assert.ok(text.includes(MARKUP), `${path} does not show the markup as text`);
      }
      await check();
      if (dialog) {
        await ada.button(dialog).click();
        await ada.page.getByRole("dialog").waitFor();
        await check();
      }
    }
  });
}
