import assert from "node:assert/strict";
import { on } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { assertShownAsText, assertSound, markup } from "./stage/checks.js";
import { listen } from "./stage/loopback.js";
import { chat, scene } from "./stage/scene.js";

async function startReceiver(stage) {
  const server = createServer();
  const requests = on(server, "request");
  const port = await listen(stage, server);

  async function take(status = 200) {
    const [request, response] = (await requests.next()).value;
    const body = await text(request);
    // An answer that starts with a tag would be taken for a web page, and cut to its title.
    response.writeHead(status).end(`Refused: ${markup("answer")}`);
    return { path: request.url, token: request.headers.authorization, body };
  }
  return { host: `127.0.0.1:${port}`, take };
}

scene("an inbox is forwarded to a host that an admin allows", async (stage) => {
  const receiver = await startReceiver(stage);
  const unlisted = await startReceiver(stage);
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  [ada, grace].forEach((person) => person.expectFailedRequests(400));
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  await grace.visit("/settings/notifications");
  await grace.sees("An admin must first allow a host");
  assert.equal(await grace.button("Allow a host").count(), 0);

  await ada.visit("/settings/notifications");
  await ada.button("Allow a host").click();
  await ada.field("Host").fill(markup("host"));
  await ada.button("Allow").click();
  await assertShownAsText(ada, "host");
  await ada.field("Host").fill(receiver.host);
  await ada.button("Allow").click();
  await ada.button(`Remove: ${receiver.host}`).waitFor();
  await assertSound(ada);

  await grace.button("Set up: Not forwarded").click();
  await grace.field("Send to").selectOption("ntfy");
  await grace.field("Address").fill(`http://${unlisted.host}/topic`);
  await grace.button("Forward my inbox").click();
  await grace.sees(`No admin has allowed forwarding to ${unlisted.host}`);
  await assertSound(grace);
  await grace.field("Address").fill(`http://${receiver.host}/hard-to-guess`);
  await grace.field("Access token").fill("token-for-ntfy");
  await grace.button("Forward my inbox").click();
  assert.match((await receiver.take()).body, /^Your Byline inbox is forwarded here/);

  await ada.post(thread, chat("@grace please look"));
  const { path, token, body } = await receiver.take(403);
  assert.deepEqual([path, token], ["/hard-to-guess", "Bearer token-for-ntfy"]);
  assert.match(body, /^ada \(person\) mentioned you in "Launch"\n“@grace please look”/);
  await grace.sees(/The last delivery failed: .*403/);
  await assertShownAsText(grace, "answer");
  assert.doesNotMatch(await grace.page.content(), /hard-to-guess|token-for-ntfy/);

  await grace.sees("Without private words");
  await grace.button(`Private words: http://${receiver.host}`).click();
  await grace.page.getByRole("dialog").getByRole("checkbox").check();
  await grace.button("Save").click();
  await grace.sees("With private words");

  await grace.button(`Stop: http://${receiver.host}`).click();
  await grace.button("Stop").click();
  await grace.sees("Not forwarded");
  await ada.button(`Remove: ${receiver.host}`).click();
  await ada.button("Remove").click();
  await grace.sees("An admin must first allow a host");
});
