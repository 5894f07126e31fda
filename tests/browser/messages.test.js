import assert from "node:assert/strict";
import { chat, scene } from "./stage/scene.js";
import { openLongThread } from "./stage/threads.js";

scene("a page of Markdown is rendered in one call, with code and mentions", async ({ member }) => {
  const ada = await member("ada");
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  await ada.post(thread, [
    chat("- **bold**\n- [docs](https://example.com/docs)"),
    chat('```rust\nlet name = "@ada"; // why\n```'),
    chat("@Ada, not `@ada`, x@ada, @ada/core or @nobody\n\n> @ada"),
    chat("![chart](https://example.com/leak.png) [run](javascript:alert(1))"),
    chat("See https://example.com/a, not `https://example.com/b`."),
  ]);
  const requested = [];
  ada.page.on("request", (request) => requested.push(request.url()));
  await ada.open(thread);

  const log = ada.page.getByRole("log");
  assert.equal(await log.locator("li strong").textContent(), "bold");
  assert.deepEqual(await log.locator("[data-token]").allTextContents(), [
    "let",
    '"@ada"',
    "// why",
  ]);
  assert.deepEqual(await log.locator(".mention.of-me").allTextContents(), ["@Ada"]);
  assert.deepEqual(await log.locator(".text a").allTextContents(), [
    "docs",
    "chart",
    "https://example.com/a",
  ]);
  assert.equal(await log.locator("img").count(), 0);
  assert.equal(requested.filter((url) => url.endsWith("/render")).length, 1);
  assert.equal(requested.filter((url) => url.includes("/stream?")).length, 1);
});

scene("even HTML that the server let through cannot dress as a byline", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  await ada.startThread("Launch");
  const html =
    '<article class="entry"><header class="byline" id="x">system</header></article>' +
    '<a href="javascript:alert(1)" class="button">Accept</a><button>Reject</button>';
  await ada.page.route(/\/render$/, (route) => route.fulfill({ json: { items: [html] } }));
  await ada.say("*anything*");
  const text = ada.entry("Accept").locator(".text");
  assert.equal(
    await text.innerHTML().then((made) => made.replace(/<\/?span>/g, "")),
    "systemAcceptReject",
  );
});

scene("a message is still shown when rendering fails", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  ada.expectFailedRequests(500);
  await ada.startThread("Launch");
  await ada.page.route(/\/render$/, (route) => route.fulfill({ status: 500 }));
  await ada.say("**as typed**");
  await ada.entry("**as typed**").waitFor();
});

scene("a reply outlasts a reload, and a redaction blanks its quote too", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  const thread = await ada.startThread("Launch");
  const { items } = await ada.post(thread, chat("The code is swordfish"));
  await grace.open(thread);
  await grace.actOn("swordfish", "Reply");
  assert.equal(await grace.button("Redact").count(), 0);
  await grace.page.reload();
  await grace.say("Not here, please");
  await ada
    .entry("Not here")
    .getByRole("link", { name: /reply to ada.*swordfish/ })
    .waitFor();
  const stored = await ada.call("GET", `/threads/${thread.id}/entries`);
  assert.equal(stored.items[1].payload.replyTo, items[0].id);

  await ada.actOn(/^(?!.*Not here).*swordfish/, "Redact");
  await ada.field("Reason").fill("A password");
  await ada.button("Redact for good").click();
  for (const person of [ada, grace]) {
    await person.sees("This was deleted.");
    await person.sees("redacted an entry: A password");
    assert.doesNotMatch(await person.page.content(), /swordfish/);
  }
});

scene("feedback counts each person's latest rating, and shows comments", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  await grace.open(await ada.startThread("Launch"));
  await ada.say("Ship it");
  await grace.actOn("Ship it", "Helpful");
  await ada.button("1 found this helpful").waitFor();

  await grace.actOn("Ship it", "Not helpful");
  await grace.field("What was wrong?").fill("The tests fail");
  await grace.button("Send feedback").click();
  await ada.button("1 found this helpful").waitFor({ state: "detached" });
  await ada.page.reload();
  await ada.button("1 found this not helpful").click();
  await ada.page.getByRole("dialog").getByText("The tests fail").waitFor();
});

scene("a long thread keeps few rows, and none is lost either way", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const { thread, texts } = await openLongThread(ada, 700);

  const scroller = ada.page.getByRole("region", { name: "Thread" });
  for (let oldest = 500; oldest >= 0; oldest -= 100) {
    await scroller.evaluate((element) => element.scrollTo(0, 0));
    await ada.entry(texts[oldest]).waitFor();
  }
  assert.deepEqual(await ada.messages(), texts.slice(0, 300));

  await ada.post(thread, chat("while away"));
  await ada.button("New messages").waitFor();
  await scroller.evaluate((element) => element.scrollTo(0, element.scrollHeight));
  await ada.entry(texts[399]).waitFor();
  assert.deepEqual(await ada.messages(), texts.slice(100, 400));

  await ada.button("New messages").click();
  await ada.entry("while away").waitFor();
  await ada.post(
    thread,
    texts.map((text) => chat(`again ${text}`)),
  );
  await ada.entry(`again ${texts[699]}`).waitFor();
  assert.deepEqual(
    await ada.messages(),
    texts.slice(400).map((text) => `again ${text}`),
  );
});

scene("redacting a run's output erases every piece of it", async ({ server, signedIn }) => {
  const ada = await signedIn("ada");
  const parent = await ada.call("POST", "/threads", { title: "Launch" });
  const request = { kind: "local", parentThreadId: parent.id, title: "Build" };
  const { threadId, token } = await ada.call("POST", "/runs", request);
  const pieces = ["sword", "fish"].map((text) => ({ type: "pi.output", stream: "stdout", text }));
  await server.call(token, "POST", `/threads/${threadId}/entries`, pieces);

  await ada.open({ id: threadId });
  await ada.actOn("swordfish", "Redact");
  await ada.button("Redact for good").click();
  await ada.entry("This was deleted.").nth(1).waitFor();
  const stored = await ada.call("GET", `/threads/${threadId}/entries`);
  assert.doesNotMatch(JSON.stringify(stored), /sword|fish/);
});

scene("on a touch screen, a tap brings a message's buttons", async ({ signedIn }) => {
  const phone = { viewport: { width: 360, height: 740 }, hasTouch: true, isMobile: true };
  const ada = await signedIn("ada", "owner", phone);
  await ada.post(await ada.startThread("Launch"), chat("Ship it"));
  await ada.page.getByText("Ship it").tap();
  await ada.button("Reply").tap();
  await ada.button("Cancel the reply").waitFor();
});
