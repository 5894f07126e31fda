import assert from "node:assert/strict";
import { assertSound } from "./stage/checks.js";
import { holdWrites } from "./stage/network.js";
import { chat, pairScene, scene } from "./stage/scene.js";
import { channelOf } from "./stage/threads.js";

/** A thread with 150 unread messages for ada, of which 5 and 70 mention her. */
async function backlog(ada, grace) {
  const thread = await channelOf([ada], "Launch");
  const text = (index) => `message ${index}.${[5, 70].includes(index) ? " @ada" : ""}`;
  const texts = Array.from({ length: 150 }, (_, index) => chat(text(index)));
  return { thread, items: (await grace.post(thread, texts)).items };
}

function isOnScreen(row) {
  return row.evaluate((element) => {
    const [own, pane] = [element, element.closest(".scroller")].map((it) =>
      it.getBoundingClientRect(),
    );
    return own.top < pane.bottom && own.bottom > pane.top;
  });
}

pairScene(
  "a thread opens at the first unread, and only what is seen is read",
  async (ada, grace) => {
    const { thread, items } = await backlog(ada, grace);
    const mark = () => ada.call("GET", `/threads/${thread.id}/mark`);
    await ada.open(thread);
    assert.match(await ada.page.locator(".news + article").textContent(), /message 0\./);
    assert.ok(await isOnScreen(ada.entry("message 0.")));
    await ada.hasInSidebar("Channels", "Launch 1 for you 99+ unread");
    const { readSeq } = await mark();
    const lastRead = items.findIndex(({ seq }) => seq === readSeq);
    assert.ok(await isOnScreen(ada.entry(`message ${lastRead}.`)));
    assert.ok(!(await isOnScreen(ada.entry(`message ${lastRead + 1}.`))));

    await ada.button("Go to the latest").click();
    await ada.button("Unread messages above").waitFor();
    await assertSound(ada);
    assert.equal((await mark()).mentions, 1);
    await ada.button("Unread messages above").click();
    await ada.button("Unread messages above").waitFor({ state: "hidden" });
    await ada.actOnThread("Mark as read");
    await ada.hasInSidebar("Channels", "Launch");

    await ada.open(thread);
    await ada.actOn("message 147.", "Mark unread");
    await ada.hasInSidebar("Channels", "Launch 3 unread");
    assert.match(await ada.page.locator(".news + article").textContent(), /message 147\./);
    await grace.post(thread, chat("One more"));
    await ada.hasInSidebar("Channels", "Launch 4 unread");
    await ada.actOnThread("Mark as read");
    await ada.hasInSidebar("Channels", "Launch");
    await grace.post(thread, chat("And another"));
    await ada.entry("And another").waitFor();
    await ada.hasInSidebar("Channels", "Launch");
  },
);

scene("a link to a mention clears that, and leaves unread what is above it", async (stage) => {
  const [ada, grace] = [await stage.signedIn("ada"), await stage.signedIn("grace")];
  const { thread, items } = await backlog(ada, grace);
  await ada.visit(`/threads/${thread.id}/${items[70].id}`);
  await ada.hasInSidebar("Channels", "Launch 1 for you 99+ unread");
  assert.deepEqual(
    (await ada.call("GET", "/inbox")).items.map(({ id }) => id),
    [items[5].id],
  );
  await ada.button("Mark as read").click();
  await ada.hasInSidebar("Channels", "Launch");
});

scene("a mention that is seen in a slow tab does not undo reading in another", async (stage) => {
  const [ada, grace] = [await stage.signedIn("ada"), await stage.signedIn("grace")];
  const { thread, items } = await backlog(ada, grace);
  const marking = await holdWrites(ada, /\/mark$/);
  await ada.visit(`/threads/${thread.id}/${items[70].id}`);
  await marking.isHeld;
  await ada.call("PATCH", `/threads/${thread.id}/mark`, { readSeq: items.at(-1).seq });
  const answer = ada.page.waitForResponse((it) => it.request().method() === "PATCH");
  marking.letGo();
  assert.equal((await (await answer).json()).unread, 0);
  await ada.hasInSidebar("Channels", "Launch");
});

scene("the home page keeps the focus while other threads stir", async (stage) => {
  const [ada, grace] = [await stage.signedIn("ada"), await stage.signedIn("grace")];
  const [launch, other] = [await channelOf([ada], "Launch"), await channelOf([ada], "Other")];
  await grace.post(launch, chat("One"));
  await ada.visit("");
  const unread = ada.page.getByRole("region", { name: "Unread" });
  await unread.getByRole("link", { name: "Launch" }).focus();
  await grace.post(other, chat("Two"));
  await unread.getByRole("link", { name: "Other" }).waitFor();
  assert.match(await ada.page.evaluate(() => document.activeElement.textContent), /^Launch/);
});

scene("what comes while one is away stays unread, and one's own never is", async (stage) => {
  const [ada, grace] = [await stage.signedIn("ada"), await stage.signedIn("grace")];
  const thread = await ada.startThread("Launch");
  await ada.page.clock.install();
  await ada.lookAway();
  await ada.post(thread, chat("My own"));
  await grace.post(thread, chat("While away"));
  await ada.entry("While away").waitFor();
  await ada.page.clock.runFor(5000);
  assert.equal((await ada.call("GET", "/marks")).items[0].unread, 1);
  await ada.hasInSidebar("Channels", "Launch 1 unread");
  await ada.lookBack();
  await ada.hasInSidebar("Channels", "Launch");
});

scene("pinning and muting are one's own, and a mention gets through", async (stage) => {
  const ada = await stage.member("ada");
  const vic = await stage.signedIn("vic", "viewer");
  const thread = await channelOf([ada], "Launch");
  await vic.open(thread);
  await vic.actOnThread("Pin");
  await vic.hasInSidebar("Pinned", "Launch");
  await vic.link("Inbox").click();
  await vic.link("Launch").hover();
  await vic.button("Thread options").click();
  await vic.assertAccessible();
  const offered = await vic.page.getByRole("menuitem").allTextContents();
  assert.deepEqual(offered, ["Unpin", "Mute", "Notifications…", "Join"]);
  await vic.page.keyboard.press("ArrowDown");
  await vic.page.keyboard.press("Enter");
  await vic.hasInSidebar("Pinned", "Launch (muted)");

  await ada.post(thread, [chat("Noise"), chat("@vic look")]);
  await vic.hasInSidebar("Pinned", "Launch (muted) 1 for you");
  await vic.page.reload();
  await vic.hasInSidebar("Pinned", "Launch (muted) 1 for you");
  await ada.hasInSidebar("Channels", "Launch");
});

scene("resolving is everyone's, is signed, and folds the thread away", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.member("grace");
  const thread = await channelOf([ada, grace], "Launch");
  await ada.open(thread);
  await ada.actOnThread("Resolve");
  await ada.page.locator(".fact", { hasText: "ada person resolved the thread" }).waitFor();
  await ada.page.getByRole("main").getByText("Resolved", { exact: true }).waitFor();
  await grace.sees("Resolved · 1");

  await ada.post(thread, chat("One more thing"));
  await grace.hasInSidebar("Channels", "Launch (resolved) 1 unread");
  await grace.open(thread);
  await grace.hasInSidebar("Resolved", "Launch (resolved)");
  await grace.page.keyboard.press("Control+k");
  await grace.field("Command").fill("reopen");
  await grace.field("Command").press("Enter");
  await ada.page.locator(".fact", { hasText: "grace person reopened the thread" }).waitFor();
  await ada.hasInSidebar("Channels", "Launch");
});

scene("a send that overtakes the stream marks nothing read that was missed", async (stage) => {
  const [ada, grace] = [await stage.signedIn("ada"), await stage.signedIn("grace")];
  ada.expectFailedRequests("net::ERR_");
  const thread = await ada.startThread("Launch");
  await ada.page.route(/\/stream\?/, (route) => route.abort());
  await stage.server.stop();
  await stage.server.resume();
  await grace.post(
    thread,
    Array.from({ length: 60 }, (_, n) => chat(n === 2 ? "@ada" : `m${n}`)),
  );
  await ada.say("Mine");
  await ada.entry("Mine").waitFor();
  await ada.page.unrouteAll();
  await ada.button("Unread messages above").waitFor();
  await ada.hasInSidebar("Channels", "Launch 1 for you 60 unread");
});
