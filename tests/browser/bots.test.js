import assert from "node:assert/strict";
import { assertSound } from "./stage/checks.js";
import { contentOf, writeDocument } from "./stage/documents.js";
import { chat, scene } from "./stage/scene.js";
import { ScriptedModel } from "./stage/scripted-model.js";
import { enter, save } from "./stage/settings.js";

function answering(person) {
  return person.page.getByRole("group", { name: "scribe is answering" });
}

function queued(person) {
  return person.page.getByRole("group", { name: "scribe is queued" });
}

scene("a mention leads to a proposal for a pinned document, accepted in place", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const model = await ScriptedModel.behindBot(stage, ada, "scribe");
  const plan = await writeDocument(ada, "Plan", "We ship on Monday.\n");
  const [bot] = (await ada.call("GET", "/bots")).items;
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  await grace.open(thread);
  await ada.visit(`/settings/bots/${bot.id}`);
  await ada.button("Edit: scribe").click();
  await ada.page.getByRole("checkbox", { name: "Plan" }).check();
  await enter(ada, { "Most steps in a turn": "5" });
  await save(ada);
  await ada.row("At most 5 in a turn").getByText("Plan", { exact: true }).waitFor();

  await ada.link("Launch").click();
  await ada.field("Message").pressSequentially("@scr");
  await ada.page.getByRole("option", { name: "scribe" }).waitFor();
  await ada.page.keyboard.press("Enter");
  await ada.page.keyboard.type("move the date");
  await ada.page.keyboard.press("Enter");
  assert.equal(await grace.entry("move the date").locator(".mention").textContent(), "@scribe");

  const edits = [{ old: "Monday", new: "Friday" }];
  const first = await model.asked();
  const { id, version } = JSON.parse(first.lines("user")[0]).pinnedDocument;
  first.callTool("edit_artifact", { artifactId: id, baseVersion: version, edits });
  (await model.asked()).end("I have **proposed** it.");
  assert.equal(await grace.bylineOf("I have proposed it."), "scribe bot for ada");

  await ada.page.getByText("1 tool call").click();
  await ada.page.locator(".tool-calls").getByText('"Friday"').waitFor();
  await grace.page.getByText("1 tool call").click();
  await grace.page.getByText("Only ada can see the arguments").waitFor();
  assert.equal(await grace.page.getByText("Arguments", { exact: true }).count(), 0);

  const card = grace.entry("Proposed a change");
  assert.equal(await card.locator("ins").textContent(), "Friday");
  await grace.button("Accept").click();
  await ada.entry("Accepted by grace as version 2").waitFor();
  assert.equal(await ada.button("Accept").count(), 0);
  assert.equal(await contentOf(ada, plan), "We ship on Friday.\n");

  await ada.visit(`/documents/${plan.id}/blame`);
  await ada.sees("scribe bot for ada accepted by grace");
});

scene("an answer streams in, outlasts a reload, and ends as one message", async (stage) => {
  const ada = await stage.signedIn("ada");
  const model = await ScriptedModel.behindBot(stage, ada, "scribe");
  await ada.startThread("Launch");
  await ada.say("@scribe count");

  const answer = await model.asked();
  answer.write("One, **two**,");
  await answering(ada).locator("strong").getByText("two").waitFor();
  await ada.page.reload();
  answer.write(" three,");
  await answering(ada).getByText("One, two, three,", { exact: true }).waitFor();
  await ada.assertAccessible();

  answer.end(" four.");
  await ada.entry("four.").waitFor();
  await answering(ada).waitFor({ state: "detached" });
  assert.deepEqual(await ada.messages(), ["@scribe count", "One, two, three, four."]);
});

scene("Stop ends an answer or a queued turn for everyone, and says who did it", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const model = await ScriptedModel.behindBot(stage, ada, "scribe");
  const thread = await ada.startThread("Launch");
  await ada.say("@scribe go on");
  const answer = await model.asked();
  answer.write("On and on");
  await answering(ada).getByText("On and on").waitFor();

  await grace.post(thread, chat("@scribe me next"));
  await ada.post(thread, chat("@scribe then me"));
  await grace.open(thread);
  for (const person of [ada, grace]) {
    for (const [place, hasText] of [/for grace.*me next/, /for ada.*then me/].entries()) {
      await queued(person).nth(place).filter({ hasText }).waitFor();
    }
  }
  assert.equal(await ada.page.locator(".fact").count(), 0);
  await assertSound(ada);
  await queued(ada).first().getByRole("button", { name: "Stop" }).click();
  await grace.sees("ada stopped it");

  await answering(grace).getByRole("button", { name: "Stop" }).click();
  await answer.hungUp;
  await ada.sees("grace stopped it");
  await answering(ada).getByText("then me").waitFor();
  assert.equal(await queued(ada).count(), 0);
  assert.equal(await ada.page.getByText("On and on").count(), 0);
  assert.equal(await ada.page.getByText("scribe was stopped").count(), 2);
});

scene("an ambient bot is not seen until it writes", async (stage) => {
  const ada = await stage.signedIn("ada");
  const ambient = { trigger: "ambient", pauseSeconds: 0 };
  const model = await ScriptedModel.behindBot(stage, ada, "scribe", ambient);
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  await ada.post(thread, chat("Lunch, anyone?"));
  const judgement = await model.asked();
  await ada.open(thread);
  assert.equal(await answering(ada).count(), 0);
  judgement.end("NO");

  await ada.say("When do we ship?");
  (await model.asked()).end("YES");
  const answer = await model.asked();
  answer.write("On Friday");
  await answering(ada).getByText("On Friday").waitFor();
  answer.cut(", unless", "content_filter");
  await ada.entry("On Friday").getByText("content filter stopped it").waitFor();
  assert.equal(await ada.page.locator(".fact").count(), 0);
});

scene("a turn that fails gives its reason", async (stage) => {
  const ada = await stage.signedIn("ada");
  const model = await ScriptedModel.behindBot(stage, ada, "scribe");
  await ada.startThread("Launch");
  await ada.say("@scribe hello");
  (await model.asked()).refuse(401, "no such key");
  await ada.sees("scribe could not answer");
  assert.match(await ada.page.locator(".reason").textContent(), /401|key/);
});

scene("suggest mode turns a bot's direct edit into a proposal", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const model = await ScriptedModel.behindBot(stage, ada, "scribe", { writePolicy: "direct" });
  await grace.open(await ada.startThread("Launch"));
  await ada.page.getByRole("switch", { name: "Suggest" }).click();
  await grace.page.getByRole("switch", { checked: true, disabled: true }).waitFor();

  await ada.say("@scribe take notes");
  (await model.asked()).callTool("create_artifact", { kind: "doc", name: "Notes", content: "Hi" });
  await ada.entry("Proposed a new document").waitFor();
  await ada.button("Reject").click();
  await ada.field("Reason").fill("Too short");
  await ada.button("Reject proposal").click();
  await grace.entry("Rejected by ada: “Too short”").waitFor();
});
