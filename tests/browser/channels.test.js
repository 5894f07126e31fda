import assert from "node:assert/strict";
import { assertSound } from "./stage/checks.js";
import { chat, pairScene } from "./stage/scene.js";
import { channelOf, grant } from "./stage/threads.js";
import { writeDocument } from "./stage/documents.js";

pairScene(
  "a channel is made, found, joined, renamed, left and archived",
  async (ada, grace, stage) => {
    await Promise.all([ada.visit(""), grace.visit("")]);
    await ada.button("New channel").click();
    await ada.field("Title").fill("general");
    await ada.field("Description").fill("News for everyone");
    await ada.button("Create channel").dblclick();
    await ada.hasInSidebar("Channels", "general");
    await channelOf([ada], "random");

    await grace.link("Browse channels").click();
    await grace.link("random").waitFor();
    await grace.field("Find a channel").fill("everyone");
    await grace.link("random").waitFor({ state: "detached" });
    await assertSound(grace);
    await grace.button("Join general").dblclick();
    await grace.hasInSidebar("Channels", "general");

    await ada.actOnThread("Name and description…");
    await ada.field("Title").fill("news");
    await ada.field("Default channel").check();
    await assertSound(ada);
    await ada.button("Save").click();
    await grace.hasInSidebar("Channels", "news");
    await ada.say("Before vic");
    await grace.hasInSidebar("Channels", "news 1 unread");
    const vic = await stage.member("vic");
    await vic.hasInSidebar("Channels", "news");

    await grace.page.getByRole("main").getByRole("link", { name: "news" }).click();
    await grace.actOnThread("Leave");
    await grace.hasInSidebar("Channels");
    await grace.button("Join").waitFor();
    await grace.say("Back again");
    await grace.hasInSidebar("Channels", "news");

    await ada.actOnThread("Archive…");
    await ada.button("Archive").click();
    await grace.sees("This channel is archived.");
    await vic.hasInSidebar("Channels");
    await vic.visit("/channels/archived");
    await vic.row("news").waitFor();
    await ada.actOnThread("Unarchive");
    await grace.field("Message").waitFor();
    await vic.hasInSidebar("Channels", "news 1 unread");
  },
);

pairScene(
  "direct messages, replies, @here and a followed thread reach the inbox",
  async (ada, grace) => {
    const [thread, loud] = [
      await channelOf([ada, grace], "Launch"),
      await channelOf([ada], "Alerts"),
    ];
    await grace.open(loud);
    await grace.actOnThread("Notifications…");
    await grace.field("Send to my inbox").selectOption("all");
    await grace.button("Save").click();
    await grace.page.getByRole("dialog").waitFor({ state: "detached" });
    await grace.visit("/inbox");

    await ada.visit("");
    await ada.button("New direct message").click();
    await ada.page.getByRole("checkbox", { name: "grace" }).check();
    await ada.button("Open").click();
    await ada.say("Lunch?");
    const [question] = (await grace.post(thread, [chat("When?")])).items;
    await ada.post(thread, [
      chat("Noise"),
      chat("Noon", { replyTo: question.id }),
      chat("@here go"),
    ]);
    await ada.post(loud, chat("Disk full"));
    for (const said of [
      /sent you a direct message.*Lunch/,
      /replied to you.*Noon/,
      /mentioned you.*go/,
      /Disk/,
    ]) {
      await grace.row(said).waitFor();
    }
    assert.equal(await grace.row(/./).count(), 4);
    await grace.hasInSidebar("Direct messages", "ada (here now) 1 unread");
    await assertSound(grace);

    // A phone's home is the sidebar.
    await grace.visit("");
    await assertSound(grace);
    const news = grace.isOnPhone ? grace.page : grace.page.getByRole("region", { name: "Unread" });
    await news.getByRole("link", { name: "Launch 2 for you 3 unread" }).click();
    await grace.hasInSidebar("Channels", "Launch");
    await grace.open(loud);
    await grace.page.waitForFunction(() => document.title.startsWith("(1)"));
  },
);

pairScene("a page follows at once when access is lost or gained", async (ada, grace) => {
  grace.expectFailedRequests(404);
  const thread = await channelOf([ada, grace], "Salaries", { private: true });
  await ada.post(thread, chat("Plenty, @grace"));
  await ada.open(thread);
  await grace.visit("/inbox");
  await grace.row("Plenty").waitFor();
  const reading = await grace.otherTab();
  await reading.context.addInitScript(() => (document.hasFocus = () => false));
  await reading.open(thread);

  await ada.button("Private to 2 members").click();
  await ada.field("Level of grace").selectOption("viewer");
  await reading.sees("You can only read this thread.");
  await assertSound(ada);
  await ada.button("Remove grace").click();
  await ada.sees("grace loses this access at once.");
  assert.equal((await ada.call("GET", `/grants?resourceId=${thread.id}`)).items.length, 2);
  await ada.button("Remove").click();
  await reading.sees("This page is not available");
  await grace.sees("Nothing is waiting for you");
  for (const tab of [grace, reading]) {
    await tab.hasInSidebar("Channels");
    assert.doesNotMatch(await tab.page.content(), /Plenty|Salaries/);
  }

  await grant(ada, thread, grace);
  await reading.field("Message").waitFor();
  await reading.button("Private to 2 members").click();
  await reading.button("Leave").click();
  await reading.page
    .getByRole("dialog", { name: "Leave?" })
    .getByText("Leave", { exact: true })
    .click();
  await ada.button("Remove grace").waitFor({ state: "detached" });

  const plan = await writeDocument(ada, "Plan", "Monday", { private: true });
  await grace.visit(`/documents/${plan.id}`);
  await grace.sees("This page is not available");
  const given = await grant(ada, plan, grace);
  await grace.sees("Monday");
  await ada.call("DELETE", `/grants/${given.id}`);
  await grace.sees("This page is not available");
});
