import assert from "node:assert/strict";
import { SCREENS, assertSound } from "./stage/checks.js";
import { loseRead, watchReads } from "./stage/network.js";
import { chat, scene } from "./stage/scene.js";

const FIRST_PAGES = [
  "/inbox?limit=100",
  "/recent-threads?limit=100",
  "/recent-threads?pinned=true",
];

function start(person, title, settings) {
  return person.call("POST", "/threads", { title, ...settings });
}

/** Pushes every earlier thread off the sidebar's first page. */
function startPageOfThreads(person) {
  return Promise.all(Array.from({ length: 100 }, (_, index) => start(person, `Busy ${index}`)));
}

function grant(editor, thread, person) {
  const request = { resourceId: thread.id, principalId: person.id, level: "editor" };
  return editor.call("POST", "/grants", request);
}

function rows({ page }) {
  return page.locator(".thread-list a");
}

function threadAndMark({ id }) {
  return [`/threads/${id}`, `/threads/${id}/mark`];
}

scene("the sidebar has one page of threads, and others join it one by one", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const vic = await stage.signedIn("vic");
  const [pinned, woken, linked, quiet] = await Promise.all(
    ["Pinned", "Woken", "Linked", "Quiet"].map((title) => start(ada, title)),
  );
  const secret = await start(ada, "Secret", { private: true });
  await Promise.all([woken, secret].map((thread) => ada.post(thread, chat("Before"))));
  await ada.post(linked, [chat("Seen"), chat("Unseen")]);
  const [seen] = (await grace.call("GET", `/threads/${linked.id}/entries`)).items;
  await grace.call("PATCH", `/threads/${linked.id}/mark`, { readSeq: seen.seq });
  await grace.call("PATCH", `/threads/${pinned.id}/mark`, { pinned: true });
  await grace.call("POST", "/keys", { name: "bot", scope: { threadIds: [quiet.id] } });
  await startPageOfThreads(ada);

  const reads = watchReads(grace);
  await grace.visit("");
  await grace.link("Pinned").waitFor();
  assert.equal(await rows(grace).count(), 101);
  assert.deepEqual(reads(), [...FIRST_PAGES, "/me", "/members?limit=1000"].sort());

  await ada.post(woken, chat("After"));
  await grace.link("Woken 2 unread").waitFor();
  assert.deepEqual(reads(), threadAndMark(woken));
  await grant(ada, secret, grace);
  await grace.link("Secret (private) 1 unread").waitFor();
  assert.deepEqual(reads(), ["/inbox?limit=100", ...threadAndMark(secret)]);

  await grant(ada, secret, vic);
  await ada.post(woken, chat("Known by now"));
  await ada.call("PATCH", `/threads/${pinned.id}`, { title: "Renamed" });
  await grace.link("Renamed").waitFor();
  assert.deepEqual(reads(), [`/threads/${pinned.id}`]);

  await grace.page.keyboard.press("Control+k");
  await grace.field("Command").fill("linked");
  await grace.page.getByRole("option", { name: "Linked thread" }).click();
  assert.match(await grace.page.locator(".news + article").textContent(), /Unseen/);
  await grace.page.getByRole("navigation").getByRole("link", { name: "Linked" }).waitFor();

  await grace.link("Settings").click();
  await grace.link("Keys").click();
  await grace.sees("Only in Quiet");

  await grace.page.setViewportSize(SCREENS.phone);
  await grace.visit("");
  await grace.button("Show more threads").waitFor();
  await assertSound(grace);
  await loseRead(grace, /recent-threads\?.*after=/);
  await grace.button("Show more threads").press("Enter");
  await grace.button("Show more threads").waitFor({ state: "hidden" });
  assert.equal(await rows(grace).count(), 105);
  await grace.page.locator(".thread-list a:focus").waitFor();
});

scene("a returning tab asks only about threads in doubt, and drops the lost", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  grace.expectFailedRequests(404);
  const [lost, kept] = await Promise.all(
    ["Lost", "Kept"].map((title) => start(ada, title, { private: true })),
  );
  const [given] = await Promise.all([lost, kept].map((thread) => grant(ada, thread, grace)));
  const [read] = await Promise.all(["Read", "Quiet"].map((title) => start(ada, title)));
  await ada.post(read, chat("Hello"));
  await startPageOfThreads(ada);
  await grace.visit("");
  await grace.button("Show more threads").click();
  await grace.link("Read 1 unread").waitFor();

  const reads = watchReads(grace);
  await ada.call("DELETE", `/grants/${given.id}`);
  await grace.call("PATCH", `/threads/${read.id}/mark`, { readSeq: 1_000_000 });
  await grace.returnToTab();
  await grace.link("Lost (private)").waitFor({ state: "detached" });
  await grace.link("Read").waitFor();
  assert.equal(await rows(grace).count(), 103);
  const checks = [lost, kept, read].map(({ id }) => `/threads/${id}/mark`);
  assert.deepEqual(reads(), [...FIRST_PAGES, ...checks].sort());

  await grace.page.keyboard.press("Control+k");
  await grace.field("Command").fill("lost");
  assert.deepEqual(await grace.page.getByRole("option").allTextContents(), ["Search for “lost”"]);
  await grace.page.keyboard.press("Escape");

  // These push more threads off the first page than a tab asks about.
  await grace.link("Kept (private)").click();
  await grace.field("Message").waitFor();
  await Promise.all(Array.from({ length: 25 }, (_, index) => start(ada, `New ${index}`)));
  await rows(grace).nth(127).waitFor();
  reads();
  await grace.returnToTab();
  await grace.button("Show more threads").waitFor();
  assert.equal(await rows(grace).count(), 101);
  await grace.link("Kept (private)").waitFor();
  await grace.button("Show more threads").click();
  await rows(grace).nth(127).waitFor();
  const alone = reads().filter((path) => path.startsWith("/threads/"));
  assert.deepEqual(alone, [`/threads/${kept.id}/mark`]);
});

scene("someone who is forbidden their marks has threads, and asks for none", async (stage) => {
  const ada = await stage.signedIn("ada");
  ada.expectFailedRequests(403);
  const policy = 'forbid (principal, action == Action::"read_inbox", resource);';
  await ada.call("POST", "/guardrails", { name: "no-inbox", policy });
  await start(ada, "Launch");
  await ada.visit("");
  await ada.link("Launch").waitFor();
  const reads = watchReads(ada);
  const thread = await start(ada, "Later");
  await ada.link("Later").waitFor();
  assert.deepEqual(reads(), [`/threads/${thread.id}`]);
});
