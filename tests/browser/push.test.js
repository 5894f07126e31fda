import assert from "node:assert/strict";
import { createECDH, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { assertSound } from "./stage/checks.js";
import { chat, wholeBrowserScene } from "./stage/scene.js";
import { submit, visit } from "./stage/settings.js";
import { channelOf } from "./stage/threads.js";

/** A browser's own push service is on the internet, so its subscription leads here instead. */
async function pushService(stage, person) {
  const service = createServer((_, response) => response.writeHead(201).end());
  await once(service.listen(0, "127.0.0.1"), "listening");
  stage.after(() => service.close());
  const host = `127.0.0.1:${service.address().port}`;
  await person.call("POST", "/forwarding/hosts", { hosts: [host] });
  const p256dh = createECDH("prime256v1").generateKeys("base64url");
  const keys = { p256dh, auth: randomBytes(16).toString("base64url") };
  await person.context.addInitScript(
    (subscription) => {
      PushManager.prototype.getSubscription = async () => null;
      PushManager.prototype.subscribe = async () => ({ toJSON: () => subscription });
    },
    { endpoint: `http://${host}/device`, keys },
  );
  return service;
}

wholeBrowserScene("the app can be installed, and a device is pushed to", async (stage) => {
  const ada = await stage.signedIn("ada", "owner", { permissions: ["notifications"] });
  const grace = await stage.signedIn("grace");
  const service = await pushService(stage, ada);
  await visit(ada, "notifications");
  const browser = await ada.context.newCDPSession(ada.page);
  const { errors, manifest } = await browser.send("Page.getAppManifest");
  assert.deepEqual([errors, manifest.startUrl], [[], `${stage.server.url}/w/main/`]);
  const { installabilityErrors } = await browser.send("Page.getInstallabilityErrors");
  assert.deepEqual(
    installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito"),
    [],
  );

  await submit(ada, "Add this device");
  await ada.row("this device").waitFor();
  await assertSound(ada);
  const pushed = once(service, "request");
  const [message] = (await grace.post(await channelOf([grace], "Launch"), [chat("@ada look")]))
    .items;
  assert.equal((await pushed)[0].headers["content-encoding"], "aes128gcm");

  // The system tests decrypt what is sent. Here it is handed to the worker, as a browser would.
  const listed = once(browser, "ServiceWorker.workerRegistrationUpdated");
  await browser.send("ServiceWorker.enable");
  const [{ registrationId }] = (await listed)[0].registrations;
  const data = JSON.stringify({ title: "grace mentioned you", body: "@ada look", tag: message.id });
  await browser.send("ServiceWorker.deliverPushMessage", {
    origin: stage.server.url,
    registrationId,
    data,
  });
  /** Waits until these are what the browser shows. */
  const shows = (titles) =>
    ada.page.evaluate(async (titles) => {
      const registration = await navigator.serviceWorker.ready;
      while (`${(await registration.getNotifications()).map(({ title }) => title)}` !== titles) {
        await new Promise((resolve) => setTimeout(resolve, 50));
      }
    }, titles);
  await shows("grace mentioned you");
  await ada.call("DELETE", `/inbox/${message.id}`);
  await shows("");

  await ada.row("this device").getByRole("button").click();
  await ada.button("Remove").click();
  await ada.sees("No device yet.");
});
