import assert from "node:assert/strict";
import { assertSound } from "./stage/checks.js";
import { writeDocument } from "./stage/documents.js";
import { chat, pairScene } from "./stage/scene.js";
import { submit, visit } from "./stage/settings.js";
import { channelOf } from "./stage/threads.js";

pairScene("a display name and a picture always have the handle beside them", async (ada, grace) => {
  const thread = await channelOf([ada, grace], "Launch");
  await grace.post(thread, chat("Wire the money"));
  await ada.open(thread);
  await visit(grace, "account");
  const name = `ada ${"W".repeat(50)}`;
  await grace.field("Display name").fill(name);
  await grace.button("Save the name").click();
  const picker = grace.page.locator("input[type=file]");
  await picker.setInputFiles({ name: "me.png", mimeType: "image/png", buffer: Buffer.from("No") });
  await grace.sees("cannot read that file as a picture");
  await grace.button("Close").click();
  const buffer = await grace.page.screenshot();
  await picker.setInputFiles({ name: "me.png", mimeType: "image/png", buffer });
  await grace.button("Remove the picture").waitFor();
  await assertSound(grace);

  await ada.page.reload();
  assert.equal(await ada.bylineOf("Wire"), `${name} @grace person`);
  const { x, width } = await ada.entry("Wire").locator(".handle").boundingBox();
  assert.ok(width > 30 && x + width <= ada.page.viewportSize().width);
  await ada.page.waitForFunction(() => document.querySelector(".entry img").naturalWidth > 0);
  await assertSound(ada);
});

pairScene("a group is mentioned, opens what is private, and reviews", async (ada, grace) => {
  grace.expectFailedRequests(404);
  const thread = await channelOf([ada], "Incidents", { private: true });
  const plan = await writeDocument(ada, "Rota", "Monday");
  await grace.visit("/inbox");
  await visit(ada, "groups");
  await ada.button("New group").click();
  await ada.field("Name").fill("oncall");
  await ada.field("grace").check();
  await assertSound(ada);
  await ada.button("Create group").dblclick();
  await ada.row("oncall").waitFor();

  await ada.open(thread);
  await ada.button("Private to 1 member").click();
  await ada.field("Add a member or group").selectOption({ label: "oncall" });
  await ada.sees("Everyone in oncall will read all of it");
  await ada.button("Add").click();
  await ada.field("Level of oncall").waitFor();
  await ada.button("Close").click();
  await ada.field("Message").fill("@onc");
  await ada.page.getByRole("option", { name: "oncall group" }).click();
  await ada.button("Send").click();
  await grace.row("mentioned you").getByRole("link").click();
  await grace.say("On it");
  await ada.entry("On it").waitFor();

  await ada.visit(`/documents/${plan.id}`);
  await ada.button("Name and reviewers").click();
  await ada.field("oncall (group)").check();
  await ada.button("Save").click();
  await ada.sees("Reviewers: oncall");

  await visit(ada, "groups");
  await ada.button("Change: oncall").click();
  await ada.page.getByRole("group", { name: "In it" }).getByLabel("grace").uncheck();
  await ada.button("Save").click();
  await grace.sees("This page is not available");
});

pairScene(
  "one invite admits many, and a member is suspended and comes back",
  async (ada, grace, stage) => {
    await ada.visit("");
    await ada.button("Invite people").click();
    await ada.field("For").selectOption("5");
    await ada.button("Create link").click();
    const link = await ada.page.getByRole("dialog").getByRole("code").textContent();
    await assertSound(ada);
    for (const name of ["linus", "vic"]) {
      await (await stage.visitor(name)).joinWithoutPage(link);
    }
    await visit(ada, "invites");
    await ada.row("Invite for 3 members").waitFor();

    grace.expectFailedRequests("401|403");
    await grace.visit("");
    await grace.link("Browse channels").waitFor();
    await visit(ada, "members");
    await submit(ada, "Suspend: grace");
    await ada.row("grace").getByText("suspended").waitFor();
    await assertSound(ada);
    await grace.submitCredentials("Sign in");
    await grace.page.getByRole("alert").getByText(/./).waitFor();
    await submit(ada, "Reactivate: grace");
    await grace.submitCredentials("Sign in");
    await grace.link("Browse channels").waitFor();
  },
);
