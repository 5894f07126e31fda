import assert from "node:assert/strict";
import { chat, scene } from "./stage/scene.js";

scene("a restart of the server loses nothing and doubles nothing", async ({ server, signedIn }) => {
  const ada = await signedIn("ada");
  ada.expectFailedRequests("net::ERR_");
  const thread = await ada.startThread("Launch");
  await ada.say("before");
  await ada.entry("before").waitFor();

  await server.stop();
  await ada.sees("Reconnecting…");
  await ada.say("during");
  await ada.sees("Trying again…");

  // The browser is kept away until there is something that only resuming can bring it.
  await ada.context.setOffline(true);
  await server.resume();
  await ada.post(thread, chat("missed"));
  await ada.context.setOffline(false);

  await ada.entry("missed").waitFor();
  await ada.entry("during").waitFor();
  await ada.page.getByText("Reconnecting…").waitFor({ state: "detached" });
  await ada.post(thread, chat("after"));
  await ada.entry("after").waitFor();
  assert.deepEqual(await ada.messages(), ["before", "missed", "during", "after"]);
});

scene("the stream resumes after a proxy's error page", async ({ server, signedIn }) => {
  const ada = await signedIn("ada");
  ada.expectFailedRequests("net::ERR_|502");
  const thread = await ada.startThread("Launch");
  await ada.page.route(/\/stream\?/, (route) => route.fulfill({ status: 502, body: "Down" }));
  const refused = ada.page.waitForResponse((response) => response.status() === 502);
  await server.stop();
  await refused;

  await server.resume();
  await ada.post(thread, chat("missed"));
  await ada.page.unrouteAll();
  await ada.entry("missed").waitFor();
});

scene("a send whose answer is lost is stored once, even across a reload", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  ada.expectFailedRequests("net::ERR_");
  const thread = await ada.startThread("Launch");
  const keys = new Set();
  let losing = true;
  await ada.page.route(/\/entries$/, async (route) => {
    keys.add(route.request().headers()["idempotency-key"]);
    const headers = await route.request().allHeaders();
    const response = await route.fetch({ headers });
    await (losing ? route.abort() : route.fulfill({ response }));
  });

  await ada.say("only once");
  await ada.sees("Trying again…");
  await ada.page.reload();
  await ada.sees("Trying again…");
  losing = false;
  await ada.page.locator(".unsent").waitFor({ state: "detached" });

  assert.equal(keys.size, 1);
  assert.equal((await ada.call("GET", `/threads/${thread.id}/entries`)).items.length, 1);
  assert.deepEqual(await ada.messages(), ["only once"]);
});

scene("what is written while a thread loads is shown once", async ({ member }) => {
  const ada = await member("ada");
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  await ada.page.route(/\/entries\?/, async (route) => {
    await ada.post(thread, chat("in both the page and the stream"));
    const response = await route.fetch();
    await ada.post(thread, chat("only in the stream"));
    await route.fulfill({ response });
  });

  await ada.open(thread);
  await ada.entry("only in the stream").waitFor();
  assert.deepEqual(await ada.messages(), ["in both the page and the stream", "only in the stream"]);
});

scene("a send that keeps failing can be given up, and the next one goes", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  ada.expectFailedRequests(500);
  await ada.startThread("Launch");
  await ada.page.route(/\/entries$/, (route) => {
    const isDoomed = route.request().postDataJSON().text === "doomed";
    return isDoomed ? route.fulfill({ status: 500 }) : route.continue();
  });

  await ada.say("doomed");
  await ada.say("next");
  await ada.button("Stop trying").click();
  await ada.entry("next").waitFor();
  assert.deepEqual(await ada.messages(), ["next"]);
});
