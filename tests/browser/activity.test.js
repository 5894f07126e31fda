import assert from "node:assert/strict";
import { outsideBot } from "./stage/agents.js";
import { assertShownAsText, assertSound, markup } from "./stage/checks.js";
import { contentOf, edit, writeDocument } from "./stage/documents.js";
import { loseAnswer, watchWrites } from "./stage/network.js";
import { chat, scene } from "./stage/scene.js";
import { ScriptedModel } from "./stage/scripted-model.js";
import { dialogOf } from "./stage/settings.js";
import { Tracker } from "./stage/tracker.js";

const USAGE = { prompt_tokens: 1000, completion_tokens: 50 };

function planText(day, owner = "nobody") {
  return `We ship on ${day}.\n\nThe tests come first.\n\nIts owner is ${owner}.\n`;
}

function items({ page }) {
  return page.locator(".activity > li");
}

/** The names that the open dialog lists under a heading. */
function listed(person, name) {
  return dialogOf(person).getByRole("list", { name }).getByRole("listitem").allTextContents();
}

scene("a turn is listed for its asker alone, and is undone whole or not at all", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const tracker = await Tracker.withSecret(stage, "X-Api-Key", "a-shared-secret");
  const connector = { name: "tracker", url: tracker.url, header: "X-Api-Key" };
  await ada.call("POST", "/connectors", { ...connector, secret: tracker.secret });
  await ada.call("PATCH", "/connectors/tracker", { policies: { close_issue: "allow" } });
  const settings = { writePolicy: "direct", connectors: ["tracker"] };
  const model = await ScriptedModel.behindBot(stage, ada, "scribe", settings);
  await ada.call("PATCH", "/models/scribe", { inputPrice: 3, outputPrice: 15 });
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  const plan = await writeDocument(ada, "Plan", planText("Monday"));
  const budget = await writeDocument(ada, "Budget", "Ten.\n");

  await ada.visit("/inbox");
  await ada.link("Activity").click();
  await ada.sees("Nothing was done for you in the last 7 days");
  await assertSound(ada);

  await ada.post(thread, chat(`@scribe move the date ${markup("request")}`));
  for (const [tool, input] of [
    ["tracker__close_issue", { number: 7 }],
    ["edit_artifact", { artifactId: plan.id, baseVersion: 1, content: planText("Friday") }],
    ["create_artifact", { kind: "doc", name: markup("name"), content: "Notes" }],
    ["create_artifact", { kind: "doc", name: "Agenda", content: "One" }],
    ["read_artifact", {}],
  ]) {
    (await model.asked()).callTool(tool, input, USAGE);
  }
  const proposing = await model.asked();
  await ada.call("PATCH", `/threads/${thread.id}`, { suggest: true });
  const doubled = { artifactId: budget.id, baseVersion: 1, content: "Twenty.\n" };
  proposing.callTool("edit_artifact", doubled, USAGE);
  const last = await model.asked();
  await items(ada).getByText("read_artifact failed").waitFor();
  await items(ada).getByText("running").waitFor();
  assert.equal(await ada.button("Undo turn").count(), 0);
  last.end("It is moved.", USAGE);
  await ada.button("Undo turn").waitFor();
  await ada.sees(/scribe bot for ada took a turn in Launch/);
  await ada.sees("ada asked");
  await ada.sees("close_issue in tracker done");
  await ada.sees("7,000 tokens in, 350 out · cost 0.0263");
  await assertShownAsText(ada, "request", "name");
  await assertSound(ada);
  await ada.button("Why").click();
  await dialogOf(ada).getByText("move the date").waitFor();
  await ada.button("Close").click();

  await grace.visit("/inbox");
  await grace.sees("Nothing is waiting for you");
  await grace.page.keyboard.press("Control+k");
  await grace.field("Command").fill("activity");
  await grace.page.getByRole("option", { name: "Go to activity" }).click();
  await grace.link("Show all time").click();
  await grace.sees("Nothing has been done for you yet");

  const agenda = (await ada.call("GET", "/artifacts")).items.find((it) => it.name === "Agenda");
  await edit(grace, agenda, "Two");
  const clashing = await edit(grace, { ...plan, version: 2 }, planText("Sunday"));
  ada.expectFailedRequests(409);
  const confirm = (person) => dialogOf(person).getByRole("button", { name: "Undo turn" });
  await ada.button("Undo turn").click();
  await confirm(ada).waitFor();
  assert.deepEqual(await listed(ada, "will be undone"), ["Plan"]);
  assert.deepEqual(await listed(ada, "will be archived"), [markup("name"), "Agenda"]);
  assert.deepEqual(await listed(ada, "will be withdrawn"), ["Budget"]);
  assert.deepEqual(await listed(ada, "cannot be undone"), ["close_issue in tracker done"]);
  await assertSound(ada);
  await confirm(ada).click();
  await ada.sees("How it reads now We ship on Sunday.");
  await ada.sees("Before the change We ship on Monday.");
  await assertSound(ada);
  await ada.link("Open the editor").click();
  await ada.page.waitForURL(`**/documents/${plan.id}/edit`);

  await edit(grace, clashing, planText("Friday", "grace"));
  const stale = await ada.otherTab();
  for (const tab of [stale, ada]) {
    await tab.visit("/activity");
    await tab.button("Undo turn").click();
  }
  await loseAnswer(ada, /\/undo$/);
  const writes = watchWrites(ada, /\/undo$/);
  await confirm(ada).dblclick();
  await ada.button("Done").waitFor();
  assert.equal(new Set(writes.map((it) => it.headers()["idempotency-key"])).size, 1);
  assert.deepEqual(await listed(ada, "Edits undone"), ["Plan"]);
  assert.deepEqual(await listed(ada, "Archived"), [markup("name")]);
  assert.deepEqual(await listed(ada, "Proposals withdrawn"), ["Budget"]);
  assert.deepEqual(await listed(ada, "Kept"), ["Agenda"]);
  assert.deepEqual(await listed(ada, "Not undone"), ["close_issue in tracker done"]);
  await assertSound(ada);
  await ada.button("Done").click();
  await items(ada).getByText("undone", { exact: true }).waitFor();

  await confirm(stale).click();
  await stale.sees("There was nothing left that could be undone.");
  assert.equal(await contentOf(ada, plan), planText("Monday", "grace"));
});

scene("a revision is undone from the list or the history, and later ones stay", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const { key } = await outsideBot(ada, "coder");
  const coder = { call: (...request) => stage.server.call(key, ...request) };
  let log = await writeDocument(coder, "Log", "0");
  while (log.version < 30) {
    log = await edit(coder, log, String(log.version));
  }
  const plan = await writeDocument(ada, "Plan", planText("Monday"));
  const moved = await edit(coder, plan, planText("Friday"));
  await edit(grace, moved, planText("Friday", "grace"));

  await grace.visit(`/documents/${plan.id}/history/1`);
  await grace.sees("Changes in version 1");
  assert.equal(await grace.button("Undo this change").count(), 0);
  await grace.page.getByRole("link", { name: "Version 2" }).click();

  await ada.visit("/activity/day");
  await ada.button("Show older").click();
  await ada.sees("Created Log");
  assert.equal(await items(ada).count(), 31);
  assert.equal(await items(ada).last().getByRole("button", { name: "Undo" }).count(), 0);
  await loseAnswer(ada, /\/revert$/);
  await ada.button("Undo: version 2 of Plan").dblclick();
  await items(ada).first().getByText("undone").waitFor();
  await items(ada).first().and(ada.page.locator(":focus")).waitFor();
  assert.equal(await contentOf(ada, plan), planText("Monday", "grace"));
  await assertSound(ada);

  await grace.sees("undoes version 2");
  await grace.button("Undo this change").click();
  await grace.sees("already reads as it would without version 2");
  await grace.button("Close").click();
  await grace.page.getByRole("link", { name: "Version 3" }).click();
  await grace.sees("Changes in version 3");
  await grace.button("Undo this change").click();
  await grace.sees("Changes in version 5");
  assert.equal(await contentOf(ada, plan), planText("Monday"));

  ada.expectFailedRequests(409);
  await ada.button("Undo: version 29 of Log").click();
  await ada.sees("How it reads now 29");
  await ada.button("Close").click();

  await coder.call("POST", `/artifacts/${log.id}/revert`, { version: 30 });
  await ada.row("Log version 31").getByRole("button", { name: "Why" }).click();
  await ada.sees("undid version 30 of Log");
  await ada.button("Close").click();
  await ada.link("Plan").click();
  await ada.sees("Changes in version 2");
  await assertSound(ada);
});
