import assert from "node:assert/strict";
import { chat, scene } from "./stage/scene.js";
import { openLongThread } from "./stage/threads.js";

scene("Enter sends, Shift+Enter adds a line, and a draft outlasts a reload", async (stage) => {
  const ada = await stage.signedIn("ada");
  await ada.startThread("Launch");
  await ada.page.keyboard.type("one");
  await ada.page.keyboard.press("Shift+Enter");
  await ada.page.keyboard.type("two");
  await ada.page.reload();
  await ada.field("Message").press("Enter");
  await ada.entry("two").waitFor();
  assert.deepEqual(await ada.messages(), ["one\ntwo"]);
});

scene("a thread opens at its newest page, and scrolling brings the rest", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const { thread, texts } = await openLongThread(ada, 250);
  assert.deepEqual(await ada.messages(), texts.slice(150));

  const scroller = ada.page.getByRole("region", { name: "Thread" });
  for (const oldest of [50, 0]) {
    await scroller.evaluate((element) => element.scrollTo(0, 0));
    await ada.entry(texts[oldest]).waitFor();
  }
  assert.deepEqual(await ada.messages(), texts);
  const { y } = await ada.entry(texts[50]).boundingBox();
  assert.ok(y > 0 && y < 300, `the reader's place moved to ${y}`);

  await ada.post(thread, chat("the latest"));
  await ada.button("New messages").waitFor();
});

scene("a private thread appears for those who are added to it", async ({ member }) => {
  const ada = await member("ada");
  const grace = await member("grace");
  await ada.button("New channel").click();
  await ada.field("Title").fill("Salaries");
  await ada.field("Private").check();
  await ada.button("Create channel").click();
  await ada.button("Private to 1 member").click();
  assert.equal(await grace.page.getByText("Salaries").count(), 0);

  await ada.field("Add a member or group").selectOption({ label: "grace" });
  await ada.field("As").selectOption("viewer");
  await ada.button("Add").click();
  await ada.page.getByRole("listitem").filter({ hasText: "grace" }).waitFor();

  await grace.page.getByRole("link", { name: "Salaries" }).click();
  await grace.sees("You can only read this thread.");
  await grace.button("Private to 2 members").click();
  await grace.sees("To add someone, ask one of the editors.");
});

scene("a viewer can only read, until they are made a member", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const vic = await signedIn("vic", "viewer");
  await vic.open(await ada.startThread("Launch"));
  await vic.sees("You can only read this thread.");
  assert.equal(await vic.button("New channel").count(), 0);

  await ada.call("PATCH", `/members/${vic.id}`, { role: "member" });
  await vic.say("Now I can write");
  await ada.entry("Now I can write").waitFor();
});

scene("a thread that is hidden says so, and leads back", async ({ member, signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await member("grace");
  grace.expectFailedRequests(404);
  await ada.startThread("Salaries", { private: true });
  await grace.page.goto(ada.page.url());
  await grace.page.getByRole("link", { name: "Back to the threads" }).click();
  await grace.sees("Welcome, grace");
});
