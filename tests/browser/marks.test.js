import assert from "node:assert/strict";
import { assertSound } from "./stage/checks.js";
import { chat, scene } from "./stage/scene.js";

/** A thread's row in the sidebar, by all that it says. */
function row({ page }, group, name) {
  const list = page.getByRole("list", { name: `${group} threads` });
  return list.getByRole("link", { name, exact: true });
}

async function choose({ page }, name) {
  await page.getByRole("main").getByRole("button", { name: "Thread options" }).click();
  await page.getByRole("menuitem", { name, exact: true }).click();
}

scene("the sidebar counts what others write, until it is read", async ({ member, signedIn }) => {
  const ada = await member("ada");
  const grace = await signedIn("grace");
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  await ada.post(thread, chat("My own"));
  await grace.post(thread, [chat("One"), chat("Two, for @ada")]);
  await row(ada, "Open", "Launch 1 mention 2 unread").waitFor();
  await assertSound(ada);
  await ada.page.reload();
  await grace.post(thread, chat("Three"));
  await row(ada, "Open", "Launch 1 mention 3 unread").click();
  await row(ada, "Open", "Launch").waitFor();
  await ada.link("Inbox").click();

  await grace.post(thread, chat("Four"));
  await row(ada, "Open", "Launch 1 unread").click();
  assert.match(await ada.page.locator(".news + article").textContent(), /Four/);
  await row(ada, "Open", "Launch").waitFor();
  assert.equal((await ada.call("GET", "/marks")).items[0].unread, 0);
});

scene("what is out of sight, or comes while one is away, stays unread", async (stage) => {
  const ada = await stage.member("ada");
  const grace = await stage.signedIn("grace");
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  const texts = Array.from({ length: 150 }, (_, index) => chat(`message ${index}.`));
  const { items } = await grace.post(thread, texts);
  await row(ada, "Open", "Launch 99+ unread").waitFor();
  await ada.visit(`/threads/${thread.id}/${items[100].id}`);
  await ada.page.getByRole("link", { name: /^Launch [34]\d unread/ }).waitFor();
  await choose(ada, "Mark as read");
  await row(ada, "Open", "Launch").waitFor();

  await ada.open(thread);
  await ada.page.clock.install();
  await ada.lookAway();
  await grace.post(thread, chat("While away"));
  await ada.entry("While away").waitFor();
  await ada.page.clock.runFor(5000);
  assert.equal((await ada.call("GET", "/marks")).items[0].unread, 1);
  await row(ada, "Open", "Launch 1 unread").waitFor();
  await ada.lookBack();
  await row(ada, "Open", "Launch").waitFor();
});

scene("pinning and muting are one's own, and a mention gets through", async (stage) => {
  const ada = await stage.member("ada");
  const vic = await stage.signedIn("vic", "viewer");
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  await vic.open(thread);
  await choose(vic, "Pin");
  await row(vic, "Pinned", "Launch").waitFor();
  await vic.link("Inbox").click();
  await row(vic, "Pinned", "Launch").hover();
  await vic.button("Thread options").click();
  await vic.assertAccessible();
  assert.deepEqual(await vic.page.getByRole("menuitem").allTextContents(), ["Unpin", "Mute"]);
  await vic.page.keyboard.press("ArrowDown");
  await vic.page.keyboard.press("Enter");
  await row(vic, "Pinned", "Launch (muted)").waitFor();

  await ada.post(thread, [chat("Noise"), chat("@vic look")]);
  await row(vic, "Pinned", "Launch (muted) 1 mention").waitFor();
  await vic.page.reload();
  await row(vic, "Pinned", "Launch (muted) 1 mention").waitFor();
  await row(ada, "Open", "Launch").waitFor();
});

scene("resolving is everyone's, is signed, and folds the thread away", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.member("grace");
  const thread = await ada.startThread("Launch");
  await choose(ada, "Resolve");
  await ada.page.locator(".fact", { hasText: "ada person resolved the thread" }).waitFor();
  await ada.page.getByRole("main").getByText("Resolved", { exact: true }).waitFor();
  await grace.sees("Resolved · 1");

  await ada.post(thread, chat("One more thing"));
  await row(grace, "Open", "Launch (resolved) 1 unread").click();
  await grace.page.getByText("Resolved · 1").click();
  await row(grace, "Resolved", "Launch (resolved)").waitFor();
  await grace.page.keyboard.press("Control+k");
  await grace.field("Command").fill("reopen");
  await grace.field("Command").press("Enter");
  await ada.page.locator(".fact", { hasText: "grace person reopened the thread" }).waitFor();
  await row(ada, "Open", "Launch").waitFor();
});
