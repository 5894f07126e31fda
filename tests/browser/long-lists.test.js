import assert from "node:assert/strict";
import { SCREENS, assertFits } from "./stage/checks.js";
import { edit, propose, writeDocument } from "./stage/documents.js";
import { loseAnswer, loseRead, watchReads } from "./stage/network.js";
import { chat, scene } from "./stage/scene.js";

function shows({ page }, count) {
  return page.waitForFunction((n) => document.querySelectorAll(".inbox > li").length === n, count);
}

scene("a long inbox comes a page at a time, and a fact changes one item", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  const plan = await writeDocument(ada, "Plan", "Monday");
  await grace.post(thread, chat("@ada the oldest"));
  const proposals = await Promise.all(
    Array.from({ length: 103 }, (_, index) => propose(grace, plan, `Day ${index}`)),
  );
  await ada.visit("");
  await ada.hasInSidebar("Channels", "Launch 1 for you 1 unread");
  const reread = ada.page.waitForResponse(/\/inbox\?/);
  await ada.link("Inbox 99+ waiting").click();
  await reread;
  await shows(ada, 100);
  assert.equal(await ada.page.title(), "(100+) Inbox · Byline");

  const reads = watchReads(ada);
  const { items } = await ada.call("GET", "/inbox?limit=2");
  for (const { proposalId } of items) {
    await grace.call("POST", `/proposals/${proposalId}/withdraw`, {});
  }
  await ada.link("Inbox 98+ waiting").waitFor();
  assert.deepEqual(reads(), []);
  await grace.post(thread, chat("@adam is someone else"));
  const [mention] = (await grace.post(thread, [chat("@ada the newest")])).items;
  await ada.link("Launch 2 for you 3 unread").waitFor();
  await ada.row("the newest").waitFor();
  assert.deepEqual(reads(), ["/inbox?limit=100", `/threads/${thread.id}/mark`]);

  await ada.call("POST", `/entries/${mention.id}/redact`, {});
  await ada.link("Launch 1 for you 2 unread").waitFor();
  await ada.row("the newest").waitFor({ state: "detached" });
  await propose(grace, plan, "Sunday", { rationale: "One more" });
  await ada.row("One more").waitFor();

  await ada.page.setViewportSize(SCREENS.phone);
  await assertFits(ada);
  await loseRead(ada, /\/inbox\?.*after=/);
  await ada.button("Show more").click();
  await shows(ada, proposals.length);
  await ada.button("Show more").waitFor({ state: "hidden" });

  // What is open on screen stays open, and loses what was dealt with elsewhere.
  const [other] = (await grace.post(thread, [chat("@ada elsewhere")])).items;
  await ada.row("elsewhere").waitFor();
  await ada.call("DELETE", `/inbox/${other.id}`);
  await ada.row("elsewhere").waitFor({ state: "detached" });
  await loseAnswer(ada, /\/inbox\/ent_/);
  await ada.row("the oldest").getByRole("button", { name: "Dismiss" }).click();
  await shows(ada, proposals.length - 1);
  await ada.page.setViewportSize(SCREENS.desktop);
  await ada.link("Launch 3 unread").waitFor();
});

scene("the documents page takes each change without reading its lists again", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const plan = await writeDocument(ada, "Plan", "Monday");
  const old = await writeDocument(ada, "Old", "Gone");
  const secret = await writeDocument(ada, "Secret", "Hush", { private: true });
  await grace.visit("/documents");
  await grace.row("Old").waitFor();
  const reads = watchReads(grace);

  await edit(ada, plan, "Tuesday");
  await ada.call("PATCH", `/artifacts/${plan.id}`, { name: "Schedule" });
  await grace.row("Schedule").getByText("v2").waitFor();
  assert.match(await grace.row("").first().textContent(), /^Schedule/);
  await ada.call("POST", `/artifacts/${old.id}/archive`, {});
  await grace.row("Old").waitFor({ state: "detached" });
  const notes = await writeDocument(ada, "Notes", "New");
  const proposal = await propose(ada, notes, "Newer");
  const pending = grace.page.getByRole("region", { name: "Waiting for review" });
  await pending.getByText("Notes").waitFor();
  await ada.call("POST", `/proposals/${proposal.id}/withdraw`, {});
  await pending.waitFor({ state: "hidden" });
  await grace.row("Notes").waitFor();
  assert.deepEqual(
    reads().filter((path) => !path.startsWith("/inbox")),
    [`/artifacts/${notes.id}`, `/proposals/${proposal.id}`],
  );

  const grant = { resourceId: secret.id, principalId: grace.id, level: "viewer" };
  await ada.call("POST", "/grants", grant);
  await grace.row("Secret").waitFor();
});

scene("many waiting proposals leave the documents in sight", async (stage) => {
  const ada = await stage.signedIn("ada");
  const plan = await writeDocument(ada, "Plan", "Monday");
  await Promise.all(Array.from({ length: 7 }, (_, index) => propose(ada, plan, `Day ${index}`)));
  await ada.visit("/documents");
  const pending = ada.page.getByRole("region", { name: "Waiting for review" }).getByRole("link");
  await ada.button("Show all 7").waitFor();
  assert.equal(await pending.count(), 5);

  await ada.button("Show all 7").press("Enter");
  await pending.nth(5).and(ada.page.locator(":focus")).waitFor();
  await propose(ada, plan, "Sunday");
  await pending.nth(7).waitFor();
  assert.equal(await ada.page.getByRole("button", { name: "Show all" }).count(), 0);
});
