import assert from "node:assert/strict";
import { outsideBot } from "./stage/agents.js";
import { SCREENS, assertShownAsText, assertSound, markup } from "./stage/checks.js";
import { contentOf, writeDocument } from "./stage/documents.js";
import { loseAnswer } from "./stage/network.js";
import { install, manualRule } from "./stage/rules.js";
import { sandboxScene, shellEnvironment } from "./stage/sandbox.js";
import { chat, scene } from "./stage/scene.js";
import { ScriptedModel } from "./stage/scripted-model.js";

function dialogOf(person) {
  return person.page.getByRole("dialog");
}

function grant(editor, thing, member, level = "editor") {
  return editor.call("POST", "/grants", { resourceId: thing.id, principalId: member.id, level });
}

scene("a question is asked in the open, then privately, and its answer shared", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const model = await ScriptedModel.behindBot(stage, ada, "scribe");
  await grace.open(await ada.startThread("Launch"));

  await ada.say("@scribe what is our budget?");
  (await model.asked()).end("That may be private. Ask me privately.");
  await ada.actOn("That may be private", "Ask privately");
  await ada.sees("Only you read this thread");
  assert.equal(await ada.field("Message").inputValue(), "@scribe what is our budget?");
  await ada.page.locator(".composer").getByRole("link", { name: "Launch" }).waitFor();
  await assertSound(ada);
  await ada.field("Message").press("Enter");
  (await model.asked()).cut("It is **nine million**, @grace, except", "length");
  await ada.entry("nine million").getByText("reached its output cap").waitFor();
  const origin = await ada.link("From this message").getAttribute("href");
  assert.match(origin, /\/threads\/thr_\w+\/ent_\w+$/);

  await ada.actOn("nine million", "Share");
  await dialogOf(ada).getByText("It will be read by every member of the workspace").waitFor();
  await assertSound(ada);
  assert.equal(await grace.entry("nine million").count(), 0);
  await loseAnswer(ada, /\/share$/);
  await dialogOf(ada).getByRole("button", { name: "Share" }).dblclick();

  await ada.entry("Shared an answer of scribe bot, in its own words").waitFor();
  assert.equal(await grace.bylineOf("nine million"), "ada person");
  await grace.page.reload();
  await grace.entry("nine million").getByText("Cut short").waitFor();
  assert.equal(await grace.entry("nine million").count(), 1);
  assert.equal(await grace.page.getByRole("list", { name: "Direct messages" }).count(), 0);
  await assertSound(grace);
});

scene("on a phone, a draft moves to the chosen bot, and people write directly", async (stage) => {
  const ada = await stage.signedIn("ada", "owner", { viewport: SCREENS.phone });
  const grace = await stage.signedIn("grace");
  await ScriptedModel.behindBot(stage, ada, "scribe");
  await ScriptedModel.behindBot(stage, ada, "counsel");
  const thread = await ada.startThread("Launch");

  await ada.field("Message").fill("What is my pay?");
  await ada.button("Ask privately").click();
  await ada.field("Bot").selectOption("counsel");
  await ada.button("Open").click();
  await ada.page.getByRole("heading", { name: "counsel" }).waitFor();
  assert.equal(await ada.field("Message").inputValue(), "What is my pay?");
  await ada.open(thread);
  assert.equal(await ada.field("Message").inputValue(), "");

  await grace.visit("");
  await ada.visit("");
  await ada.button("New direct message").click();
  await ada.field("Find").fill("GRA");
  await dialogOf(ada).getByRole("checkbox").check();
  await assertSound(ada);
  await ada.button("Open").dblclick();
  await ada.say("Lunch?");
  const directs = grace.page.getByRole("list", { name: "Direct messages" });
  await directs.getByRole("link", { name: "ada" }).click();
  await grace.entry("Lunch?").waitFor();
  await grace.button("Private to 2 members").click();
  await grace.sees("Nobody is added to a direct thread");
  assert.equal(await grace.button("Remove ada").count(), 0);
});

scene("a dialog that names too few readers shares nothing", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const scout = await outsideBot(ada, "scout");
  const board = await ada.call("POST", "/threads", { title: "Board", private: true });
  const thread = await ada.startThread("Launch");
  await stage.server.call(scout.key, "POST", `/threads/${thread.id}/entries`, chat("Found it."));
  await ada.actOn("Found it.", "Share");
  await dialogOf(ada).getByLabel("Thread").selectOption("Board");
  await ada.sees("It will be read by ada.");

  await grant(ada, board, grace);
  await dialogOf(ada).getByRole("button", { name: "Share" }).click();

  await ada.sees("It will be read by ada, grace.");
  await ada.sees("See who will read it");
  const { items } = await ada.call("GET", `/threads/${board.id}/entries`);
  assert.ok(items.every(({ payload }) => payload.type !== "chat"));
});

scene("a held proposal says who cannot see it, until it is released", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const model = await ScriptedModel.behindBot(stage, ada, "scribe", { writePolicy: "direct" });
  const plan = await writeDocument(ada, "Plan", "We ship on Monday.\n");
  await ada.call("PATCH", `/artifacts/${plan.id}`, { reviewerIds: [grace.id] });
  await ada.startThread("Board", { private: true });
  await grace.visit("/inbox");

  await ada.say("@scribe move the date");
  const change = { edits: [{ old: "Monday", new: "Friday" }], rationale: "The zeppelin is late." };
  (await model.asked()).callTool("edit_artifact", {
    artifactId: plan.id,
    baseVersion: 1,
    ...change,
  });
  (await model.asked()).end("It is held.");
  await ada.entry("grace cannot see it yet").waitFor();
  await ada.sees("shows this change to every member of the workspace");
  await assertSound(ada);
  await grace.sees("Nothing is waiting for you");

  await ada.button("Release for review").dblclick();
  await ada.entry("cannot see it yet").waitFor({ state: "detached" });
  assert.equal(await dialogOf(ada).count(), 0);
  await ada.page.getByRole("link", { name: "Inbox" }).click();
  await ada.link("Review").click();
  await ada.sees("It waits for someone who may review it");
  await grace.link("Review").click();
  await grace.button("Accept").click();
  await ada.sees("Accepted by grace");
  assert.equal(await grace.page.getByText(/zeppelin|its thread/).count(), 0);
  assert.equal(await contentOf(grace, plan), "We ship on Friday.\n");
});

sandboxScene("a waiting call is approved after a restart, once", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  [ada, grace].forEach((person) => person.expectFailedRequests("net::ERR_"));
  const model = await ScriptedModel.behindBot(stage, ada, "scribe");
  await shellEnvironment(ada, { allowedHosts: ["example.com"] });
  const board = await ada.startThread("Board", { private: true });
  await grant(ada, board, grace);
  await grace.open(board);

  await ada.say("@scribe run it");
  const command = `echo '${markup("command")}' \u202e`;
  (await model.asked()).callTool("run_command", { command });
  await grace.entry("Waits for ada").getByText("can reach example.com").waitFor();
  await assertShownAsText(grace, "command");
  await grace.sees("‹U+202e›");
  assert.equal(await grace.button("Approve").count(), 0);
  await ada.button("Always here").waitFor();
  await assertSound(ada);

  await stage.server.stop();
  await stage.server.resume();
  await ada.visit("/inbox");
  await loseAnswer(ada, /\/approve$/);
  await ada.button("Always here").dblclick();
  await ada.sees("Nothing is waiting for you");
  assert.equal(await dialogOf(ada).count(), 0);
  (await model.asked()).end("I ran it.");
  await grace.entry("I ran it.").waitFor();
  await grace.entry("Decided by ada").waitFor();
  assert.equal((await ada.call("GET", "/runs")).items.length, 1);

  await ada.open(board);
  await ada.button("Ask again").click();
  await grace.sees("wait for approval again");
  await ada.say("@scribe once more");
  (await model.asked()).callTool("run_command", { command: "true" });
  await ada.field("Reason").fill("Not today");
  await ada.button("Reject").click();
  await grace.page.locator(".fact", { hasText: "rejected a call: Not today" }).waitFor();
});

scene("a granter is told who will read, and renews only the rule that they saw", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  grace.expectFailedRequests("409");
  await outsideBot(ada, "scout");
  const rule = (allow) => install(ada, manualRule("digest", allow, 'do = "notice"\ntext = "Hi."'));
  await rule("");
  await grace.startThread("Board", { private: true });
  await grace.button("Private to 1 member").click();

  await grace.field("Add a member or group").selectOption("scout");
  await grace.sees("scout and its keeper, ada, will read all of it");
  await grace.field("Add a member or group").selectOption("digest");
  await grace.sees("Version 1 of the rule digest");
  await grace.button("Add").click();
  await grace.button("Remove digest").waitFor();

  await rule("turns = true");
  await grace.button("Renew…").click();
  await grace.sees("Version 2 of the rule digest");
  await assertSound(grace);
  await rule('threads = "any"');
  await grace.button("Add").click();
  await grace.sees("Version 3 of the rule digest");
  await dialogOf(grace).getByText("suspended").waitFor();
  await grace.button("Add").click();
  await dialogOf(grace).getByText("suspended").waitFor({ state: "detached" });
  await grace.page.keyboard.press("Escape");
  await grace.sees("has no access here until it is renewed");
});

scene("the settings explain a bot's reach, and say who a grant lets read", async (stage) => {
  const ada = await stage.signedIn("ada");
  await outsideBot(ada, "scout");
  await ada.call("POST", "/threads", { title: "Launch" });
  const pay = await writeDocument(ada, "Pay", "Nine million.", { private: true });

  await ada.visit("/settings/explain");
  await ada.field("Who").selectOption("ada");
  await ada.field("Action").selectOption("read_artifacts");
  await ada.field("On").selectOption("Document: Pay");
  await ada.field("Through a bot that is asked in").selectOption("Thread: Launch");
  await ada.button("Explain").click();
  await ada.row("turn_reads_what_its_thread_may").getByText("refused", { exact: true }).waitFor();

  await ada.visit(`/settings/grants/${pay.id}`);
  await ada.button("Grant access").click();
  await ada.field("Member").selectOption("scout");
  await ada.sees("scout and its keeper, ada, will read all of it");
  await ada.button("Grant").click();
  await ada.row("scout").waitFor();
});
