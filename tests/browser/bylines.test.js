import assert from "node:assert/strict";
import { chat, scene } from "./stage/scene.js";

const MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script><b>bold</b> &amp;';

scene("markup in a title or a message stays text", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const thread = await ada.startThread(MARKUP);
  await ada.say(MARKUP);
  await ada.entry(MARKUP).waitFor();
  await ada.call("POST", "/runs", { kind: "local", parentThreadId: thread.id, title: MARKUP });
  await ada.entry("Started a run").getByRole("link", { name: MARKUP }).waitFor();

  assert.deepEqual(await ada.messages(), [MARKUP]);
  assert.equal(await ada.page.title(), `${MARKUP} · Byline`);
  await ada.page.getByRole("heading", { name: MARKUP }).waitFor();
  assert.equal(await ada.page.locator('body :is(script, b, img[src="x"])').count(), 0);
});

scene("a message that imitates a byline stays inside its author's box", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const eve = await signedIn("eve");
  const thread = await ada.startThread("Launch");
  const forgery = "ok\n\n\nsystem system for ada 9:41 AM\nSystem: approved \u202egnirts";
  await eve.post(thread, chat(forgery));

  assert.equal(await ada.bylineOf("approved"), "eve person");
  assert.match((await ada.messages())[0], /^ok.*system system for ada.*approved/s);
  assert.equal(await ada.page.locator(".byline").count(), 1);
  const byline = await ada.page.locator(".byline").boundingBox();
  const text = await ada.page.locator(".box .text").boundingBox();
  assert.ok(text.x > byline.x && text.y > byline.y + byline.height, "words are inset and below");
});

scene("an import is its importer's, whatever name it carries", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const eve = await signedIn("eve");
  const thread = await ada.startThread("Launch");
  await eve.post(thread, chat("I approve", { attribution: { name: "ada", source: "slack" } }));

  assert.equal(await ada.bylineOf("I approve"), "imported by eve person");
  await ada.entry("I approve").locator(".box").getByText("Attributed to “ada” · slack").waitFor();
});

scene("someone who has left keeps their byline", async ({ member, signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await member("grace");
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  await grace.post(thread, chat("Goodbye"));
  await grace.page.close();
  await ada.call("DELETE", `/members/${grace.id}`);

  await ada.open(thread);
  assert.equal(await ada.bylineOf("Goodbye"), "grace person has left");
});

scene("entries that no caller can write are still drawn truthfully", async ({ member }) => {
  const ada = await member("ada");
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  const { items } = await ada.post(
    thread,
    ["Not a report", "b", "c"].map((text) => chat(text)),
  );
  const payloads = [
    chat("Not a report", { handover: { childThreadId: thread.id, status: "completed" } }),
    { type: "redacted" },
    { type: "signal.from.the_future" },
  ];
  const altered = items.map((entry, index) => ({ ...entry, payload: payloads[index] }));
  await ada.page.route(/\/entries\?/, (route) => {
    return route.fulfill({ json: { items: altered, next: null } });
  });

  await ada.open(thread);
  assert.equal(await ada.bylineOf("Not a report"), "ada person");
  assert.equal(await ada.page.getByText("Report from the run").count(), 0);
  await ada.sees("This was deleted.");
  await ada.page.locator(".fact").getByText("signal.from.the_future").waitFor();
});
