import assert from "node:assert/strict";
import { assertSound } from "./stage/checks.js";
import { propose, writeDocument } from "./stage/documents.js";
import { loseAnswer, loseAnswers, watchWrites } from "./stage/network.js";
import { install, manualRule } from "./stage/rules.js";
import { sandboxScene, shellEnvironment } from "./stage/sandbox.js";
import { scene } from "./stage/scene.js";

const UNCONFIRMED = "This may have gone through";

async function count(person, path) {
  return (await person.call("GET", path)).items.length;
}

async function fillInRun(person) {
  await person.button("Start a run").click();
  await person.field("Title").fill("Greet");
  await person.field("Task").fill("echo hello");
}

/** Clicks, lets the page show what came of it, and ends the double click on whatever is there now. */
async function slowDoubleClick(person, name, outcome) {
  await person.button(name).click();
  await outcome.waitFor();
  await person.page.mouse.down({ clickCount: 2 });
  await person.page.mouse.up({ clickCount: 2 });
}

sandboxScene("a run is started once for each time that it is meant", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  await shellEnvironment(ada);
  await ada.startThread("Launch");
  const mend = await loseAnswers(ada, /\/runs$/);
  await fillInRun(ada);
  await ada.button("Start").click();
  await ada.page.getByRole("alert").getByText(/./).waitFor();
  mend();
  await ada.button("Start").click();
  await ada.page.getByRole("dialog").waitFor({ state: "detached" });
  assert.equal(await count(ada, "/runs"), 1);

  await fillInRun(ada);
  await ada.button("Start").click();
  await ada.page.getByRole("dialog").waitFor({ state: "detached" });
  assert.equal(await count(ada, "/runs"), 2);
});

scene("a proposal whose answer is lost is made once, even from a new tab", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const plan = await writeDocument(ada, "Plan", "Monday\n");
  const mend = await loseAnswers(ada, /\/proposals$/);
  async function proposeIt() {
    await ada.button("Propose instead").click();
    await ada.button("Propose").click();
  }

  await ada.visit(`/documents/${plan.id}/edit`);
  await ada.field("Source").fill("Friday\n");
  await proposeIt();
  await ada.sees(UNCONFIRMED);
  await assertSound(ada);
  mend();
  await ada.replaceTab();
  await ada.visit(`/documents/${plan.id}/edit`);
  await proposeIt();
  await ada.sees("Proposed change");
  assert.equal(await count(ada, "/proposals"), 1);
});

scene("changed input is a new write, and a lost secret is owned up to", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  await ada.visit("/settings/keys");
  const mend = await loseAnswers(ada, /\/keys$/);
  await ada.button("New key").click();
  for (const name of ["laptop", "phone"]) {
    await ada.field("Name").fill(name);
    await ada.button("Create key").click();
    await ada.sees(UNCONFIRMED);
  }
  mend();
  await ada.button("Create key").click();
  await ada.sees("The key was made, but the answer that held it was lost");
  await assertSound(ada);
  const { items } = await ada.call("GET", "/keys");
  assert.deepEqual(items.map(({ name }) => name).sort(), ["laptop", "phone", "tests"]);
  await ada.button("Close").click();

  await loseAnswer(ada, /\/invites$/);
  await ada.button("Invite people").click();
  await ada.button("Create link").click();
  await ada.sees("The link was made, but the answer that held it was lost");
  assert.equal(await count(ada, "/invites"), 1);
});

scene("a removal whose answer is lost is reported as done", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  ada.expectFailedRequests(404);
  await ada.call("POST", "/invites", { role: "viewer" });
  await ada.visit("/settings/invites");
  await loseAnswer(ada, /\/invites\/\w+$/);
  await ada.button("Revoke: Invite for one viewer").click();
  await ada.button("Revoke").click();
  await ada.page.getByRole("dialog").waitFor({ state: "detached" });
  assert.equal(await count(ada, "/invites"), 0);
});

scene("a pause after a resume is not taken for a repeat of the first", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  await install(ada, manualRule("greet", "", 'do = "sleep"\nfor = "1h"'));
  await ada.visit("/rules/greet");
  const mend = await loseAnswers(ada, /\/pause$/);
  await ada.button("Pause").click();
  await ada.page.getByRole("dialog", { name: "This is not confirmed" }).waitFor();
  mend();
  await ada.button("Close").click();
  await ada.button("Resume").click();
  await ada.button("Pause").click();
  await ada.button("Resume").waitFor();
  assert.equal((await ada.call("GET", "/rules/greet")).paused, true);
});

scene("a second press of Accept or Withdraw sends nothing", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  for (const [person, name, outcome] of [
    [ada, "Accept", "Accepted by"],
    [grace, "Withdraw", "Withdrawn"],
  ]) {
    const { id } = await propose(grace, await writeDocument(ada, name, "Monday\n"), "Friday\n");
    await person.visit(`/proposals/${id}`);
    const writes = watchWrites(person, /\/proposals\//);
    await person.button(name).evaluate((button) => [button.click(), button.click()]);
    await person.page.locator(".outcome").getByText(outcome).waitFor();
    assert.equal(writes.length, 1);
    assert.equal(await person.page.getByRole("dialog").count(), 0);
  }
});

scene("Approve, pressed twice and with its answer lost, is one decision", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const thread = await ada.startThread("Launch");
  const ask = 'do = "approval"\napprovers = ["ada"]\ntext = "Go ahead?"';
  await install(ada, manualRule("gate", "", ask));
  await ada.call("POST", "/rules/gate/runs", { threadId: thread.id });
  await loseAnswer(ada, /\/approve$/);
  const writes = watchWrites(ada, /\/approve$/);
  const repeat = ada.page.waitForResponse(/\/approve$/);
  await ada.button("Approve").evaluate((button) => [button.click(), button.click()]);
  assert.equal((await repeat).ok(), true);
  await ada.sees("Decided by ada");
  const keys = writes.map((write) => write.headers()["idempotency-key"]);
  assert.deepEqual(keys, [keys[0], keys[0]]);
});

scene("the second half of a double click lands on nothing", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  await ada.visit("/settings/keys");
  await ada.button("New key").click();
  await ada.field("Name").fill("laptop");
  await ada.page.evaluate(() => {
    window.clicks = [];
    document.addEventListener("click", ({ detail }) => window.clicks.push(detail));
  });
  await slowDoubleClick(ada, "Create key", ada.button("Copy"));
  assert.deepEqual(await ada.page.evaluate(() => window.clicks), [1]);
});

scene("a double click on a switch turns it once", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const thread = await ada.startThread("Launch");
  const writes = watchWrites(ada, /\/threads\/\w+$/);
  const suggest = ada.page.getByRole("switch", { name: "Suggest" });
  await suggest.dblclick();
  await ada.page.getByRole("switch", { checked: true, disabled: false }).waitFor();
  assert.equal(writes.length, 1);
  assert.equal((await ada.call("GET", `/threads/${thread.id}`)).suggest, true);
});

scene("keys are UUIDv7, also where the browser makes no UUIDs", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  await ada.context.addInitScript(() => delete Crypto.prototype.randomUUID);
  await ada.startThread("Launch");
  const writes = watchWrites(ada, /\/(entries|resolve)$/);
  const began = Date.now();
  await ada.say("Hello");
  await ada.entry("Hello").waitFor();
  await ada.page.getByRole("main").getByRole("button", { name: "Thread options" }).click();
  await ada.page.getByRole("menuitem", { name: "Resolve" }).click();
  await ada.sees("resolved the thread");
  assert.equal(writes.length, 2);
  for (const key of writes.map((write) => write.headers()["idempotency-key"])) {
    assert.match(key, /^[\da-f]{8}-[\da-f]{4}-7[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
    const made = parseInt(key.replace("-", "").slice(0, 12), 16);
    assert.ok(began <= made && made <= Date.now(), key);
  }
});

scene("joining survives a double click and a lost answer", async ({ server, visitor }) => {
  const ada = await visitor("ada");
  await loseAnswer(ada, /\/api\/.*\/join$/);
  const writes = watchWrites(ada, /\/join$/);
  await ada.page.goto(server.ownerLink);
  await ada.field("Name").fill("ada");
  await ada.field("Password").fill("correct horse battery");
  await ada.button("Join").dblclick();
  await ada.button("Sign out").waitFor();
  assert.equal(writes.length, 1);
});
