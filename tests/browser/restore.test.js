import assert from "node:assert/strict";
import { rename } from "node:fs/promises";
import { contentOf, edit, writeDocument } from "./stage/documents.js";
import { chat, scene } from "./stage/scene.js";

async function admin(server, ...args) {
  const { exitCode } = server.command(undefined, ["admin", ...args, "--data", "data"]);
  assert.equal(await exitCode, 0);
}

async function restore(server) {
  await server.stop();
  await rename(server.scratch("data"), server.scratch("lost"));
  await admin(server, "restore", "backup.db", "--key", "lost/secret.key");
  await server.resume();
}

scene("after a restore, open pages start again with their unsaved text", async (stage) => {
  const { server } = stage;
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  ada.expectFailedRequests("net::ERR_|400");
  const plan = await writeDocument(ada, "Plan", "Monday\n");
  const thread = await ada.startThread("Launch");
  await ada.post(thread, chat("kept"));
  await admin(server, "backup", "backup.db");
  await ada.post(thread, chat("lost"));
  await edit(ada, plan, "Friday\n");
  await ada.entry("lost").waitFor();
  await ada.field("Message").fill("unsent");
  const writer = await ada.otherTab();
  await writer.visit(`/documents/${plan.id}/edit`);
  await writer.field("Source").fill("Friday, at noon\n");
  const naming = await ada.otherTab();
  await naming.open(thread);
  await naming.button("New channel").click();
  await naming.field("Title").fill("Half typed");

  let starts = 0;
  ada.page.on("request", (request) => (starts += Number(request.url().endsWith("/me"))));
  const refused = naming.page.waitForResponse((response) => {
    return response.status() === 400 && response.request().resourceType() === "fetch";
  });
  await restore(server);
  await ada.entry("lost").waitFor({ state: "detached" });
  await ada.entry("kept").waitFor();
  assert.equal(await ada.field("Message").inputValue(), "unsent");
  await ada.field("Message").press("Enter");
  await ada.entry("unsent").waitFor();

  await writer.sees("was lost when a backup was restored");
  await writer.button("Save").click();
  await writer.sees("Version 2 ·");
  assert.equal(await contentOf(ada, plan), "Friday, at noon\n");

  await refused;
  assert.equal(await naming.field("Title").inputValue(), "Half typed");
  await naming.button("Close").click();
  await naming.entry("unsent").waitFor();

  // Unread counts, order and links to an entry all rest on seq, which has jumped far ahead.
  await ada.link("Documents").click();
  await naming.page.close();
  const { items } = await grace.post(thread, chat("after"));
  assert.ok(items[0].seq > 2 ** 32);
  await ada.sees("1 unread");
  await ada.page.getByRole("link", { name: "Launch" }).click();
  await ada.page.getByText("1 unread").waitFor({ state: "detached" });
  assert.equal(starts, 1);
  await ada.visit(`/threads/${thread.id}/${items[0].id}`);
  await ada.page.locator(".revealed").getByText("after").waitFor();
  assert.deepEqual(await ada.messages(), ["kept", "unsent", "after"]);
});
