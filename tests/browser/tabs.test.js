import assert from "node:assert/strict";
import { chat, pairScene, scene } from "./stage/scene.js";
import { channelOf, grant } from "./stage/threads.js";

const NOTES = { name: "notes.txt", mimeType: "text/plain", buffer: Buffer.from("Hi") };

pairScene("eight tabs share one connection, agree, and outlast its holder", async (ada, grace) => {
  const thread = await channelOf([ada, grace], "Launch");
  const tabs = [];
  for (let count = 0; count < 8; count += 1) {
    tabs.push(await ada.otherTab());
    await tabs.at(-1).visit("/inbox");
    await tabs.at(-1).sees("Nothing is waiting for you");
  }
  await grace.post(thread, [chat("One"), chat("Two, @ada")]);
  await Promise.all(tabs.map((tab) => tab.hasInSidebar("Channels", "Launch 1 for you 2 unread")));

  const reader = tabs.pop();
  await reader.open(thread);
  await reader.say("It sends");
  await reader.entry("It sends").waitFor();
  await Promise.all(tabs.map((tab) => tab.hasInSidebar("Channels", "Launch")));
  await tabs[0].sees("Nothing is waiting for you");

  await reader.page.close({ runBeforeUnload: true });
  await grace.post(thread, chat("Three"));
  await Promise.all(tabs.map((tab) => tab.hasInSidebar("Channels", "Launch 1 unread")));
});

pairScene("a connection that goes silent is noticed, and resumes", async (ada, grace) => {
  const thread = await channelOf([ada, grace], "Launch");
  // The page is told nothing more of a connection once it is among the silenced.
  await ada.context.addInitScript(() => {
    const sources = [];
    window.silence = () => sources.forEach((source) => source.close());
    window.EventSource = class extends EventSource {
      constructor(url) {
        super(url);
        sources.push(this);
      }
    };
  });
  await ada.context.clock.install();
  await ada.open(thread);
  await ada.page.evaluate(() => window.silence());
  await grace.post(thread, chat("Missed"));
  const held = Promise.withResolvers();
  await ada.page.route(/\/stream\?/, (route) => held.promise.then(() => route.continue()));
  await ada.context.clock.fastForward(26_000);
  await ada.sees("Reconnecting…");
  held.resolve();
  await ada.entry("Missed").waitFor();
  await ada.page.getByText("Reconnecting…").waitFor({ state: "detached" });
});

pairScene("offline, a file waits as text does, and a page has a way back", async (ada, grace) => {
  ada.expectFailedRequests("net::ERR_");
  const [thread] = [await channelOf([ada, grace], "Launch"), await channelOf([ada], "Other")];
  await Promise.all([ada.open(thread), grace.open(thread)]);
  await ada.context.setOffline(true);
  await ada.page.locator("input[type=file]").setInputFiles(NOTES);
  await ada.say("My notes");
  await ada.sees("Trying again…");
  await (ada.isOnPhone && ada.link("Back").click());
  await ada.link("Other").click();
  await ada.sees("Byline cannot be reached.");
  await ada.link("Back to the threads").click();

  // Only a later tab gets through.
  await ada.page.route(/\/attachments\?/, (route) => route.abort());
  await ada.context.setOffline(false);
  await ada.replaceTab();
  await ada.visit("");
  await grace.entry("My notes").getByRole("link", { name: "notes.txt 2 bytes" }).waitFor();
});

scene("an upload that hangs holds up no other thread, and can be cancelled", async (stage) => {
  const ada = await stage.signedIn("ada");
  await channelOf([ada], "Other");
  const thread = await ada.startThread("Launch");
  await ada.page.route(/\/attachments\?/, () => {});
  await ada.page.locator("input[type=file]").setInputFiles(NOTES);
  await ada.say("Hung");
  await ada.sees("Sending “notes.txt”…");
  await ada.say("Behind it");
  await ada.link("Other").click();
  await ada.sees("Nothing here yet");
  await ada.say("Elsewhere");
  await ada.entry("Elsewhere").waitFor();

  await ada.link("Launch").click();
  await ada.button("Cancel").click();
  await ada.entry("Behind it").waitFor();
  assert.equal(await ada.field("Message").inputValue(), "Hung");
  assert.equal((await ada.call("GET", `/threads/${thread.id}/entries`)).items.length, 1);
});

scene(
  "access that is lost in an outage is followed, and leaves the unsent in sight",
  async (stage) => {
    const [ada, grace] = [await stage.signedIn("ada"), await stage.signedIn("grace")];
    grace.expectFailedRequests("net::ERR_|404");
    const thread = await channelOf([ada], "Salaries", { private: true });
    const given = await grant(ada, thread, grace);
    const browsing = await grace.otherTab();
    await browsing.visit("/channels");
    await browsing.row("Salaries").waitFor();
    await grace.open(thread);
    await stage.server.stop();
    await grace.sees("Reconnecting…");
    await grace.context.setOffline(true);
    await grace.say("Too late");
    await stage.server.resume();
    await ada.call("DELETE", `/grants/${given.id}`);
    await grace.context.setOffline(false);
    await browsing.sees("No channels yet");
    await grace.page
      .locator(".empty", { hasText: "not available" })
      .getByText("Too late")
      .waitFor();
  },
);
