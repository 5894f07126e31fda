import assert from "node:assert/strict";
import { runScript } from "./stage/agents.js";
import { assertSound } from "./stage/checks.js";
import { contentOf, edit, propose, writeDocument } from "./stage/documents.js";
import { install, manualRule } from "./stage/rules.js";
import { scene } from "./stage/scene.js";
import { ScriptedModel } from "./stage/scripted-model.js";

const SECRET = "swordfish42";

/** Waits until a page holds the secret, or no longer does, whether in sight or folded away. */
function holdsSecret({ page }, isWanted = true) {
  return page.waitForFunction(
    ([secret, isWanted]) => {
      const typed = [...document.querySelectorAll("textarea")].map(({ value }) => value);
      return [document.documentElement.outerHTML, ...typed].join().includes(secret) === isWanted;
    },
    [SECRET, isWanted],
  );
}

/** Confirms the open dialog, and sees the secret leave each page that held it. */
async function redact(admin, ...readers) {
  await Promise.all(readers.map((reader) => holdsSecret(reader)));
  await admin.page.getByRole("dialog").getByText("This cannot be undone.").waitFor();
  await admin.button("Redact for good").click();
  await Promise.all([admin, ...readers].map((reader) => holdsSecret(reader, false)));
}

async function tabAt(person, path) {
  const tab = await person.otherTab();
  await tab.visit(path);
  return tab;
}

scene("a text is redacted from a revision, and from every page that shows it", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const notes = await writeDocument(ada, "Notes", "Key: none\n");
  await edit(grace, notes, `Key: ${SECRET}\n`);
  const path = `/documents/${notes.id}`;
  await grace.visit(`${path}/history`);
  await grace.page.getByText("Read this version").click();
  assert.equal(await grace.button("Redact…").count(), 0);
  const writer = await tabAt(grace, `${path}/edit`);
  await writer.field("Source").fill(`Key: ${SECRET}\n\nMore\n`);
  const readers = [grace, writer, await tabAt(grace, path), await tabAt(grace, `${path}/blame`)];

  await ada.visit(`${path}/history`);
  await ada.page.locator(".diff ins").selectText();
  await ada.button("Redact…").click();
  assert.equal(await ada.field("Text to erase").inputValue(), SECRET);
  await ada.field("Reason").fill("A key");
  await assertSound(ada);
  const stored = (person) => person.page.evaluate(() => JSON.stringify(localStorage));
  assert.doesNotMatch(await stored(ada), new RegExp(SECRET));
  await redact(ada, ...readers);
  await grace.row("Version 2").getByText("redacted").waitFor();
  assert.doesNotMatch(await stored(writer), new RegExp(SECRET));

  await writer.button("Save").click();
  await writer.sees("Version 3 ·");
  assert.equal(await contentOf(ada, notes), "Key: [redacted]\n\nMore\n");
});

scene("a text is redacted from a proposal and its rationale", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  ada.expectFailedRequests(400);
  const notes = await writeDocument(ada, "Notes", "Key: none\n");
  const thread = await grace.startThread("Keys");
  const more = { threadId: thread.id, rationale: `It is ${SECRET}` };
  const { id } = await propose(grace, notes, `Key: ${SECRET}\n`, more);
  const pending = await tabAt(grace, `/documents/${notes.id}`);
  const amending = await tabAt(ada, `/proposals/${id}/edit`);

  await ada.visit(`/proposals/${id}`);
  await ada.button("Redact…").click();
  await ada.field("Text to erase").fill("something else");
  await ada.button("Redact for good").click();
  await ada.sees("No version and no proposal holds that text");
  await ada.field("Text to erase").fill(SECRET);
  await redact(ada, grace, pending, amending);
  await grace.sees("It is [redacted]");
});

scene("a run's task is redacted, with the title that was made of it", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const thread = await ada.startThread("Launch");
  const script = `echo Done # ${SECRET}`;
  assert.equal(await runScript(stage.server, grace.key, thread, script, script).exitCode, 0);
  await ada.entry("Report from the run").waitFor();
  await grace.open({ id: (await ada.call("GET", "/runs")).items[0].threadId });
  await grace.entry("Output").waitFor();
  const parent = await tabAt(grace, `/threads/${thread.id}`);

  await ada.actOn("Started a run", "Redact");
  await redact(ada, grace, parent);
  await ada.page.reload();
  await ada.entry("This was deleted.").waitFor();
  await ada.entry("Report from the run").getByRole("link", { name: "[redacted]" }).click();
  await ada.sees("redacted a run's task");
});

scene("a run's report is redacted", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const thread = await ada.startThread("Launch");
  await grace.open(thread);
  const run = runScript(stage.server, grace.key, thread, "Build", `echo ${SECRET}`);
  assert.equal(await run.exitCode, 0);
  await ada.actOn("Report from the run", "Redact");
  await ada.page.getByRole("dialog", { name: "Redact this report" }).waitFor();
  await redact(ada, grace);
});

scene("an approval's text and a rule run's outputs are redacted", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace", "admin");
  const thread = await ada.startThread("Launch");
  await install(ada, manualRule("gate", "", `do = "approval"\ntext = "Use ${SECRET}?"`));
  const start = () => ada.call("POST", "/rules/gate/runs", { threadId: thread.id });
  await grace.visit(`/rule-runs/${(await start()).id}`);
  const inbox = await tabAt(grace, "/inbox");
  await ada.actOn(SECRET, "Redact");
  await redact(ada, grace, inbox);
  await grace.sees("Its text was redacted, so it cannot be approved.");
  assert.equal(await grace.button("Approve").count(), 0);
  await grace.button("Reject").click();
  await grace.sees("grace rejected it");

  await install(ada, manualRule("gate", "", 'do = "approval"\ntext = "Go?"'));
  const { id } = await start();
  await ada.visit(`/rule-runs/${id}`);
  await grace.visit(`/rule-runs/${id}`);
  await ada.field("Comment").fill(SECRET);
  await ada.button("Approve").click();
  await ada.button("Redact…").click();
  await redact(ada, grace);
});

scene("an admin redacts tool calls that only their asker can read", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const model = await ScriptedModel.behindBot(stage, ada, "scribe");
  const thread = await grace.startThread("Keys");
  await grace.say("@scribe look for it");
  (await model.asked()).callTool("search", { q: SECRET });
  (await model.asked()).end("Nothing.");
  await grace.entry("Nothing.").waitFor();
  await grace.page.getByText("1 tool call").click();

  await ada.open(thread);
  await ada.actOn("1 tool call", "Redact");
  await holdsSecret(ada, false);
  await redact(ada, grace);
  await grace.sees("redacted a bot's tool calls");
  await grace.entry("1 tool call").getByText("[redacted]").first().waitFor();
});
