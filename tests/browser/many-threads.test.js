import assert from "node:assert/strict";
import { SCREENS, assertSound } from "./stage/checks.js";
import { loseRead, watchReads } from "./stage/network.js";
import { chat, scene } from "./stage/scene.js";
import { channelOf } from "./stage/threads.js";

scene("the sidebar has the lately active of many, and others join it one by one", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const [pinned, woken, quiet] = await Promise.all(
    ["Pinned", "Woken", "Quiet"].map((title) => channelOf([ada, grace], title)),
  );
  const foreign = await channelOf([ada], "Foreign");
  await grace.call("PATCH", `/threads/${pinned.id}/mark`, { pinned: true });
  await grace.call("POST", "/keys", { name: "bot", scope: { threadIds: [quiet.id] } });
  await Promise.all(Array.from({ length: 100 }, (_, n) => channelOf([grace], `Busy ${n}`)));

  const reads = watchReads(grace);
  await grace.visit("/inbox");
  await grace.sees("Nothing is waiting for you");
  await grace.hasInSidebar("Pinned", "Pinned");
  const rows = grace.page.locator(".thread-list li");
  assert.equal(await rows.count(), 101);
  const lists = ["/groups?limit=1000", "/inbox?limit=100", "/me", "/members?limit=1000"];
  assert.deepEqual([...new Set(reads())], [...lists, "/recent-threads?joined=true&limit=100"]);

  // A thread that she has not joined costs one question, however much is said in it.
  await ada.post(foreign, chat("One"));
  await ada.post(foreign, chat("Two"));
  await ada.post(woken, chat("After"));
  await grace.link("Woken 1 unread").waitFor();
  const asked = [`${foreign.id}/mark`, woken.id, `${woken.id}/mark`];
  assert.deepEqual(reads(), asked.map((path) => `/threads/${path}`).sort());
  assert.equal(await rows.count(), 102);
  assert.match(await rows.nth(1).textContent(), /^Woken/);

  await grace.page.keyboard.press("Control+k");
  await grace.field("Command").fill("quiet");
  await grace.page.getByRole("option", { name: "Quiet thread" }).click();
  await grace.page.waitForFunction(() => {
    const row = document.querySelector(".thread-list [aria-current]");
    const { x = 0, y = 0, height = 0 } = row?.getBoundingClientRect() ?? {};
    return (
      row?.title === "Quiet" && row.contains(document.elementFromPoint(x + 20, y + height / 2))
    );
  });
  await grace.link("Settings").click();
  await grace.link("Keys").click();
  await grace.sees("Only in Quiet");

  await grace.page.setViewportSize(SCREENS.phone);
  await grace.visit("/channels");
  await grace.button("Show more").waitFor();
  await assertSound(grace);
  await loseRead(grace, /recent-threads\?.*after=/);
  await grace.button("Show more").click();
  await grace.field("All channels").getByRole("listitem").nth(99).waitFor();
});

scene("a channel that was left is still offered when the tab returns", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  await channelOf([ada], "Launch");
  const other = await channelOf([ada], "Other");
  await ada.visit("/channels");
  await ada.button("Leave Launch").click();
  await ada.button("Join Launch").waitFor();
  const refreshed = ada.page.waitForResponse(/joined=true/);
  await ada.returnToTab();
  await refreshed;
  await ada.call("PATCH", `/threads/${other.id}/mark`, { pinned: true });
  await ada.hasInSidebar("Pinned", "Other");
  assert.equal(await ada.button("Join Launch").count(), 1);
});

scene("someone who is forbidden their marks can read, and asks for them once", async (stage) => {
  const ada = await stage.signedIn("ada");
  ada.expectFailedRequests(403);
  const policy = 'forbid (principal, action == Action::"read_inbox", resource);';
  await ada.call("POST", "/guardrails", { name: "no-inbox", policy });
  const thread = await channelOf([ada], "Launch");
  const reads = watchReads(ada);
  await ada.visit("/channels");
  await ada.link("Launch").click();
  await ada.field("Message").waitFor();
  await ada.post(await channelOf([ada], "Later"), chat("Elsewhere"));
  await ada.post(thread, chat("Live"));
  await ada.entry("Live").waitFor();
  assert.equal(reads().filter((path) => path.endsWith("/mark")).length, 1);
});
