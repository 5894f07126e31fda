import assert from "node:assert/strict";
import { assertShownAsText, assertSound, markup } from "./stage/checks.js";
import { edit, propose } from "./stage/documents.js";
import { confirmInstall, manualRule } from "./stage/rules.js";
import { scene } from "./stage/scene.js";
import { ScriptedModel } from "./stage/scripted-model.js";

const SOURCE = manualRule(
  "retro",
  "create_threads = true",
  'do = "create_thread"\ntitle = "Retro"',
);

async function installed(person) {
  return (await person.call("GET", "/rules")).items.map(({ source }) => source);
}

scene("a bot drafts a rule, and an admin installs the text that they saw", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const model = await ScriptedModel.behindBot(stage, ada, "scribe");
  const thread = await grace.startThread("Process");
  await grace.say("@scribe make a rule that opens the retro");
  const source = SOURCE.replace("true\n\n[[", `true\nthreads = ["${markup("thread")}"]\n\n[[`);
  (await model.asked()).callTool("draft_rule", { source, rationale: "As asked" });
  (await model.asked()).end("I have drafted it.");
  await grace.sees("It waits for someone who may review it.");

  await ada.open(thread);
  await ada.entry("Proposed a new rule").getByText("create threads, and post in those").waitFor();
  await assertShownAsText(ada, "thread");
  await assertSound(ada);
  await ada.button("Accept and install…").click();
  await ada.button("Close").click();
  assert.deepEqual(await installed(ada), []);

  await ada.button("Accept and install…").click();
  await confirmInstall(ada, 'title = "Retro"');
  await grace.link("installed").click();
  await grace.sees("By hand · Version 1");
  assert.deepEqual(await installed(ada), [source]);
});

scene("a member proposes a rule, and an admin narrows it before accepting", async (stage) => {
  const ada = await stage.member("ada");
  const grace = await stage.signedIn("grace");
  await grace.visit("/rule-drafts");
  await grace
    .field("Source")
    .fill(SOURCE.replace("create_threads", "turns = true\ncreate_threads"));
  await grace.button("Propose").click();
  await grace.button("Withdraw").waitFor();

  await ada.page.goto(grace.page.url());
  await ada.sees("have hosted bots act for it");
  await assertSound(ada);
  await ada.link("Edit first").click();
  await ada.field("Source").fill(SOURCE);
  await ada.button("Accept with edits").click();
  await ada.button("Install").waitFor();
  assert.doesNotMatch(await ada.page.getByRole("dialog").textContent(), /hosted bots/);
  await confirmInstall(ada, "create threads, and post in those");
  await grace.link("installed").waitFor();
  assert.deepEqual(await installed(ada), [SOURCE]);
});

scene("an edit made behind a proposal is not installed with it", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  const draft = await grace.call("POST", "/artifacts", {
    kind: "rule",
    name: "retro",
    content: SOURCE,
  });
  const renamed = SOURCE.replace('"Retro"', '"Review"');
  const { id } = await propose(grace, draft, renamed);
  const widen = (source) => source.replace("[allow]", "[allow]\nturns = true");
  await edit(grace, draft, widen(SOURCE));

  await ada.visit(`/proposals/${id}`);
  await ada.button("Accept and install…").click();
  await confirmInstall(ada, 'title = "Review"');
  await ada.link("installed").waitFor();
  assert.deepEqual(await installed(ada), [renamed]);
});
