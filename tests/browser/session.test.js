import assert from "node:assert/strict";
import { scene } from "./stage/scene.js";

scene("the first owner joins by the printed link, once", async ({ server, visitor }) => {
  const ada = await visitor("ada");
  await ada.join(server.ownerLink);
  assert.equal(ada.page.url(), `${server.url}/w/main/guide`);
  await ada.visit("");
  await ada.sees("Start the first one.");
  assert.equal((await ada.call("GET", "/me")).role, "owner");

  const late = await visitor("late");
  late.expectFailedRequests(401);
  await late.page.goto(server.ownerLink);
  await late.submitCredentials("Join");
  await late.sees("This invite is unknown, used, revoked or expired");
});

scene("an admin copies an invite link, and it admits a member", async ({ member, visitor }) => {
  const ada = await member("ada", "owner", { permissions: ["clipboard-read", "clipboard-write"] });
  await ada.button("Invite people").click();
  await ada.button("Create link").click();
  await ada.button("Copy").click();
  await ada.button("Copied").waitFor();

  const grace = await visitor("grace");
  await grace.join(await ada.page.evaluate(() => navigator.clipboard.readText()));
  assert.equal((await grace.call("GET", "/me")).role, "member");
  assert.equal(await grace.button("Invite people").count(), 0);
});

scene("signing out ends every tab, and signing in returns to the place", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  ada.expectFailedRequests(401);
  await ada.startThread("Launch");
  const place = ada.page.url();
  const other = await ada.context.newPage();
  await other.goto(place);
  await other.getByLabel("Message", { exact: true }).waitFor();

  await ada.button("Sign out").click();
  await other.getByRole("heading", { name: "Sign in to main" }).waitFor();
  // What stays only gives this browser its own allowance of wrong passwords.
  const kept = (await ada.context.cookies()).map(({ name }) => name);
  assert.deepEqual(kept, ["byline_browser"]);

  await ada.submitCredentials("Sign in", "not the password");
  await ada.page
    .getByRole("alert")
    .filter({ hasText: /password/ })
    .waitFor();
  await ada.submitCredentials("Sign in");
  await ada.page.getByRole("heading", { name: "Launch" }).waitFor();
  assert.equal(ada.page.url(), place);
});

scene("a message that meets a 401 is still there after signing in", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  ada.expectFailedRequests(401);
  await ada.startThread("Launch");
  await ada.context.clearCookies();
  await ada.say("Written while signed out");

  await ada.submitCredentials("Sign in");
  await ada.button("Send again").click();
  await ada.entry("Written while signed out").waitFor();
});

scene("someone who is removed is taken to sign-in", async ({ member, signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await member("grace");
  grace.expectFailedRequests(401);
  await ada.call("DELETE", `/members/${grace.id}`);
  await grace.sees("Sign in to main");
});
