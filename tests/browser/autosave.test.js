import assert from "node:assert/strict";
import { propose, writeDocument } from "./stage/documents.js";
import { loseAnswer, loseAnswers } from "./stage/network.js";
import { chat, scene } from "./stage/scene.js";

function stored({ page }) {
  return page.evaluate(() => JSON.stringify([{ ...localStorage }, { ...sessionStorage }]));
}

/** Whether the page would have the browser ask before it closes. */
function wouldAsk({ page }) {
  return page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));
}

scene("what is being written comes back after its tab is closed", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  const plan = await writeDocument(ada, "Plan", "Monday\n");
  const proposal = await propose(grace, plan, "Friday\n");
  for (const [path, label] of [
    [`/threads/${thread.id}`, "Message"],
    [`/documents/${plan.id}/edit`, "Source"],
    [`/proposals/${proposal.id}/edit`, "Source"],
    ["/rule-drafts", "Source"],
  ]) {
    await ada.visit(path);
    await ada.field(label).fill(`Half of ${path}`);
    assert.equal(await wouldAsk(ada), false);
    await ada.replaceTab();
    await ada.visit(path);
    assert.equal(await ada.field(label).inputValue(), `Half of ${path}`);
  }
});

scene("a new document's dialog comes back, until it is closed", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const content = () => ada.page.getByRole("textbox", { name: "Content" });
  await ada.visit("/documents");
  await ada.button("New document").click();
  await ada.field("Name").fill("Prices");
  await ada.field("Kind").selectOption("data");
  await content().fill('{"tea": 3');
  await ada.field("Private").check();
  assert.equal(await wouldAsk(ada), false);

  await ada.replaceTab();
  await ada.visit("/documents");
  await ada.button("New document").click();
  assert.equal(await ada.field("Name").inputValue(), "Prices");
  assert.equal(await content().inputValue(), '{"tea": 3');
  assert.equal(await ada.field("Private").isChecked(), true);
  await ada.button("Close").click();
  await ada.button("New document").click();
  assert.equal(await ada.field("Name").inputValue(), "");
});

scene(
  "waiting messages outlast their tabs, and are stored once, in order",
  async ({ signedIn }) => {
    const ada = await signedIn("ada");
    const thread = await ada.startThread("Launch");
    const other = await ada.otherTab();
    await other.open(thread);
    const mend = await loseAnswers(ada, /\/entries$/);
    await ada.say("first");
    await other.sees("Trying again…");
    await other.say("second");
    await ada.page.locator(".unsent").getByText("second").waitFor();

    await other.page.close();
    await ada.replaceTab();
    mend();
    await Promise.all([ada.open(thread), ada.otherTab().then((tab) => tab.open(thread))]);
    await ada.entry("second").waitFor();
    await ada.page.locator(".unsent").waitFor({ state: "detached" });
    const { items } = await ada.call("GET", `/threads/${thread.id}/entries`);
    assert.deepEqual(
      items.map(({ payload }) => payload.text),
      ["first", "second"],
    );
  },
);

scene("an open tab sends what a closed one left waiting", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const thread = await ada.startThread("Launch");
  const other = await ada.otherTab();
  await other.open(thread);
  ada.expectFailedRequests("net::ERR_");
  await other.page.route(/\/entries$/, (route) => route.abort());
  await other.say("left behind");
  await other.sees("Trying again…");
  await other.page.close();
  await ada.entry("left behind").waitFor();
});

scene("two tabs that write in one place each keep their own text", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const thread = await ada.startThread("Launch");
  await ada.field("Message").fill("from the first tab");
  const other = await ada.otherTab();
  await other.open(thread);
  await other.say("from the second tab");
  await ada.entry("from the second tab").waitFor();
  assert.equal(await ada.field("Message").inputValue(), "from the first tab");

  await other.page.close();
  await ada.replaceTab();
  await ada.open(thread);
  assert.equal(await ada.field("Message").inputValue(), "from the first tab");
});

scene("a draft that one tab sends leaves the other", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const thread = await ada.startThread("Launch");
  await ada.post(thread, chat("When?"));
  await ada.actOn("When?", "Reply");
  await ada.field("Message").fill("On Friday");
  const other = await ada.otherTab();
  await other.open(thread);
  await other.button("Cancel the reply").waitFor();
  await other.button("Send").click();
  await ada.entry("On Friday").waitFor();
  await ada.page.locator(".composer textarea:placeholder-shown").waitFor();
  assert.equal(await ada.button("Cancel the reply").count(), 0);
});

scene("signing out leaves no words behind, even if its answer is lost", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  ada.expectFailedRequests(401);
  const plan = await writeDocument(ada, "Plan", "Monday\n");
  await ada.startThread("Launch");
  await ada.context.route(/\/entries$/, (route) => route.abort());
  await loseAnswer(ada, /\/session$/);
  await ada.say("confidential message");
  await ada.field("Message").fill("confidential draft");
  const other = await ada.otherTab();
  await other.visit(`/documents/${plan.id}/edit`);
  await other.field("Source").fill("confidential edit");
  assert.match(await stored(other), /confidential edit/);

  await ada.button("Sign out").click();
  for (const tab of [ada, other]) {
    await tab.sees("Sign in to main");
    assert.doesNotMatch(await stored(tab), /confidential/);
  }
});

scene("what an ended session left is erased when someone else signs in", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  await signedIn("grace");
  ada.expectFailedRequests(401);
  await ada.startThread("Launch");
  await ada.field("Message").fill("confidential draft");
  await ada.context.clearCookies();
  await ada.page.reload();
  await Object.assign(ada, { name: "grace" }).submitCredentials("Sign in");
  assert.equal(await ada.field("Message").inputValue(), "");
  assert.doesNotMatch(await stored(ada), /confidential/);
});

scene("the browser asks before losing what cannot be kept", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  await ada.startThread("Launch");
  const file = { name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("Hi") };
  await ada.page.locator("input[type=file]").setInputFiles(file);
  assert.equal(await wouldAsk(ada), true);
  await ada.button("Remove notes.txt").click();
  assert.equal(await wouldAsk(ada), false);

  await ada.page.evaluate(() => {
    for (let size = 2 ** 23; size >= 1; size /= 2) {
      try {
        localStorage.setItem(size, "x".repeat(size));
      } catch {
        // A smaller piece may still fit.
      }
    }
  });
  await ada.field("Message").fill("There is no room for this");
  assert.equal(await wouldAsk(ada), true);
  await ada.button("Send").click();
  await ada.entry("There is no room for this").waitFor();
  await ada.page.locator(".unsent").waitFor({ state: "detached" });
  assert.equal(await wouldAsk(ada), false);

  await ada.visit("/settings/kinds");
  await ada.button("New kind").click();
  await ada.field("JSON Schema").fill('{"type": "array"}');
  assert.equal(await wouldAsk(ada), true);
});
