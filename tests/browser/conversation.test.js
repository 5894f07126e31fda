import assert from "node:assert/strict";
import { assertSound } from "./stage/checks.js";
import { holdWrites, loseAnswer } from "./stage/network.js";
import { chat, pairScene, scene } from "./stage/scene.js";
import { channelOf, grant } from "./stage/threads.js";

async function together(ada, grace, settings) {
  const thread = await channelOf([ada, grace], "Launch", settings);
  await Promise.all([ada.open(thread), grace.open(thread)]);
  return thread;
}

pairScene(
  "a message is previewed, edited with its history in sight, and deleted",
  async (ada, grace) => {
    const thread = await together(ada, grace);
    await ada.field("Message").fill("Ship on **Mrach**");
    await ada.button("Preview").click();
    await ada.page.getByRole("group", { name: "Preview" }).locator("strong").waitFor();
    await ada.button("Send").click();
    await grace.entry("Mrach").waitFor();
    await grace.actOn("Mrach", "Reply");
    await grace.say("Which day?");
    await ada.entry("Which day?").waitFor();
    assert.equal(await grace.entry("Ship on").first().getByLabel("Edit").count(), 0);

    await ada.field("Message").press("ArrowUp");
    await ada.field("Edit the message").fill("Ship on **Ides**");
    await assertSound(ada);
    await ada.page.reload();
    await loseAnswer(ada, /\/entries\/ent_\w+$/);
    await ada.button("Save").dblclick();
    await grace.entry("Which day?").getByText("Ship on Ides").waitFor();
    await grace.button("edited").click();
    const history = grace.page.getByRole("dialog", { name: "Edit history" });
    await history.waitFor();
    assert.deepEqual(await history.locator(".text").allTextContents(), [
      "Ship on Ides",
      "Ship on Mrach",
    ]);
    await assertSound(grace);

    await ada.actOn(ada.entry("Ship on").first(), "Delete");
    await ada.button("Delete").dblclick();
    await history.waitFor({ state: "detached" });
    for (const reload of [false, true]) {
      await (reload && grace.open(thread));
      await grace.sees("This was deleted.");
      await grace.entry("Which day?").getByText("deleted").waitFor();
      assert.equal(await grace.page.getByRole("log").locator("[data-seq]").count(), 2);
      assert.doesNotMatch(await grace.page.content(), /Ides|Mrach/);
    }
  },
);

scene("an edit in a stale tab replaces a later one only knowingly", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const thread = await ada.startThread("Launch");
  const [message] = (await ada.post(thread, [chat("Monday")])).items;
  await ada.actOn("Monday", "Edit");
  await ada.field("Edit the message").fill("Tuesday");
  await ada.call("PATCH", `/entries/${message.id}`, { text: "Wednesday" });
  await ada.post(thread, chat("Later"));
  await ada.entry("Later").waitFor();
  await ada.field("Edit the message").press("Enter");
  await ada.sees("It has been edited elsewhere");
  await ada.field("Edit the message").press("Escape");
  assert.deepEqual(await ada.messages(), ["Wednesday", "Later"]);
  await ada.page.locator('[aria-label="Message"]:focus').waitFor();
});

scene("a slow connection edits no other message, and loses no typing", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  await ada.startThread("Launch");
  await ada.say("First");
  await ada.entry("First").waitFor();
  const sends = await holdWrites(ada, /\/entries$/);
  await ada.say("Secnod");
  await sends.isHeld;
  await ada.field("Message").press("ArrowUp");
  assert.equal(await ada.field("Edit the message").count(), 0);
  sends.letGo();
  await ada.entry("Secnod").waitFor();

  await ada.field("Message").press("ArrowUp");
  const box = ada.field("Edit the message");
  assert.equal(await box.inputValue(), "Secnod");
  const edits = await holdWrites(ada, /\/entries\/ent_\w+$/);
  await box.fill("Second");
  await box.press("Enter");
  await edits.isHeld;
  assert.equal(await box.isEditable(), false);
  edits.letGo();
  await ada.button("edited").waitFor();
  assert.deepEqual(await ada.messages(), ["First", "Second"]);
});

pairScene("reactions and feedback are given, and taken back", async (ada, grace) => {
  const thread = await together(ada, grace);
  await ada.say("Shipped");
  await grace.actOn("Shipped", "React");
  await assertSound(grace);
  await grace.field("Find an emoji").fill("tada");
  await grace.field("Find an emoji").press("Enter");
  await ada.button("🎉 1").dblclick();
  await grace.button("🎉 2").waitFor();
  assert.equal(await grace.button("🎉 2").getAttribute("title"), "grace, ada");
  await grace.open(thread);
  await loseAnswer(grace, /\/reactions\?/);
  await grace.button("🎉 2").click();
  assert.equal(await grace.button("🎉 1").getAttribute("aria-pressed"), "false");
  assert.equal(await ada.button("🎉 1").getAttribute("aria-pressed"), "true");

  await grace.actOn("Shipped", "Helpful");
  await ada.button("1 found this helpful").waitFor();
  await grace.button("1 found this helpful").click();
  await grace.button("Take back").click();
  await ada.button("1 found this helpful").waitFor({ state: "detached" });

  await ada.field("Message").fill("Well done :rocke");
  await ada.page.getByRole("option", { name: ":rocket:" }).click();
  assert.equal(await ada.field("Message").inputValue(), "Well done 🚀 ");
});

pairScene("a side thread hangs from its message, and reaches those in it", async (ada, grace) => {
  const thread = await together(ada, grace);
  await ada.say("Which database?");
  await grace.actOn("Which database?", "Reply in a side thread");
  await grace.sees("No replies yet.");
  await grace.page.locator(".root-message").getByText("Which database?").waitFor();
  await grace.say("SQLite");
  await grace.hasInSidebar("Side threads", "Which database?");
  await ada.hasInSidebar("Side threads", "Which database? 1 for you 1 unread");
  assert.deepEqual(await ada.messages(), ["Which database?"]);
  await assertSound(ada);

  await ada.actOn("Which database?", "Edit");
  await ada.field("Edit the message").fill("Which store?");
  await ada.button("Save").click();
  await grace.page.getByRole("heading", { name: "Which store?" }).waitFor();
  await grace.page.locator(".root-message").getByText("Which store?").waitFor();
  await ada.page.getByRole("link", { name: /^1 reply/ }).click();
  await ada.entry("SQLite").waitFor();
  await ada.hasInSidebar("Side threads", "Which store?");
  await assertSound(ada);
  await ada.actOnThread("Unfollow");
  await ada.hasInSidebar("Side threads");

  await ada.open(thread);
  await ada.actOn("Which store?", "Delete");
  await ada.button("Delete").click();
  await ada.link("Side thread").waitFor();
  await grace.hasInSidebar("Side threads", "Side thread");
  assert.doesNotMatch(await grace.page.content(), /Which/);
});

scene("an open inbox keeps no words of a side thread's message", async ({ signedIn }) => {
  const [ada, grace] = [await signedIn("ada"), await signedIn("grace")];
  const thread = await channelOf([ada], "Launch");
  const [root] = (await ada.post(thread, [chat("The word is swordfish")])).items;
  await ada.post(await ada.call("POST", "/threads", { rootEntryId: root.id }), chat("See, @grace"));
  await grace.visit("/inbox");
  await grace.row("swordfish").waitFor();
  await ada.call("PATCH", `/entries/${root.id}`, { text: "The word is marlin" });
  await grace.row("marlin").waitFor();
  await ada.call("DELETE", `/entries/${root.id}`);
  await grace.row("Side thread").waitFor();
  assert.doesNotMatch(await grace.row("See").textContent(), /swordfish|marlin/);
});

pairScene("one author's messages share a byline, and each has a link", async (ada, grace) => {
  const thread = await together(ada, grace);
  await ada.say("First");
  await ada.say("Second");
  await grace.entry("Second").waitFor();
  await ada.post(thread, chat("By a key"));
  await grace.say("Mine");
  await ada.entry("Mine").waitFor();
  await ada.entry("By a key").waitFor();
  assert.deepEqual(await ada.page.locator(".continued .text").allTextContents(), ["Second"]);
  assert.equal(await ada.bylineOf("Second"), "ada person");

  await grace.context.grantPermissions(["clipboard-read", "clipboard-write"]);
  await grace.actOn("Second", "Copy link");
  await ada.page.goto(await grace.page.evaluate(() => navigator.clipboard.readText()));
  await ada.page.locator(".revealed", { hasText: "Second" }).getByText("ada").waitFor();
});

pairScene(
  "typing is seen, Enter suits the device, and a lost mention warns",
  async (ada, grace, stage) => {
    await stage.signedIn("vic");
    await together(ada, grace, { private: true });
    await ada.field("Message").pressSequentially("@vic and @grace, look");
    await grace.sees("ada is typing…");
    await ada.sees("vic cannot read this");
    await assertSound(ada);
    await ada.field("Message").press("Enter");
    if (ada.isOnPhone) {
      assert.equal(await ada.field("Message").inputValue(), "@vic and @grace, look\n");
      await ada.button("Send").tap();
    }
    assert.equal(await grace.entry("look").locator(".of-me").textContent(), "@grace");
    assert.equal(await grace.page.getByText("is typing").count(), 0);
    await ada.sees("vic cannot read this");
  },
);

scene("a lost mention warns someone who writes straight on", async ({ signedIn }) => {
  const [ada, vic] = [await signedIn("ada"), await signedIn("vic")];
  const thread = await ada.startThread("Launch", { private: true });
  await ada.page.clock.install();
  await ada.page.clock.pauseAt(Date.now() + 10_000);
  await ada.say("@vic hello");
  await ada.say("Are you there?");
  await ada.page.clock.resume();
  await ada.sees("vic cannot read this");
  await grant(ada, thread, vic);
  await ada.page.getByText("vic cannot read this").waitFor({ state: "detached" });
});
