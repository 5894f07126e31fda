import assert from "node:assert/strict";
import { SCREENS, assertShownAsText, assertSound, markup } from "./stage/checks.js";
import { holdWrites, loseAnswer } from "./stage/network.js";
import { install, manualRule } from "./stage/rules.js";
import { scene } from "./stage/scene.js";

const ASK = `id = "ask"
do = "approval"
text = "Deploy?"
approvers = ["release-team"]
quorum = 2
not_requester = true
amend.note = "Out at noon"`;

const TELL = 'do = "notice"\ntext = "Sent: {{ steps.ask.texts.note }}"';

scene("two people approve the same words, and neither is the one who asked", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const linus = await stage.signedIn("linus", "member", { viewport: SCREENS.phone });
  await ada.call("POST", "/groups", {
    name: "release-team",
    memberIds: [ada.id, grace.id, linus.id],
  });
  await install(ada, manualRule("deploy", "", ASK, TELL));
  const thread = await ada.startThread("Launch");
  await ada.call("POST", "/rules/deploy/runs", { threadId: thread.id });
  await ada.sees("Waits for 2 approvals from anyone in release-team");
  await ada.sees("so others must decide it");
  assert.equal(await ada.button("Approve").count(), 0);

  // Her approval is on its way when his edit arrives.
  await grace.visit("/inbox");
  await grace.button("Edit: note").click();
  await grace.field("Your version of note").fill("Out at two");
  await grace.field("Comment").fill("Later is safer");
  const held = await holdWrites(grace, /\/approve$/);
  grace.expectFailedRequests(409);
  await grace.button("Approve with edits").click();
  await held.isHeld;

  await linus.open(thread);
  await linus.button("Edit: note").click();
  await linus.field("Your version of note").fill(markup("note"));
  await loseAnswer(linus, /\/approve$/);
  await linus.button("Approve with edits").dblclick();
  await ada.sees("1 of 2 approved: linus");
  await ada.sees("which makes 1 of 2 approvals");
  const refusal = grace.page.waitForResponse(/\/approve$/);
  held.letGo();
  assert.equal((await refusal).status(), 409);

  await grace.sees("Someone has changed the words");
  await assertShownAsText(grace, "note");
  await assertSound(grace);
  assert.equal(await grace.page.getByRole("button", { name: /^(Approve|Reject)/ }).count(), 0);
  assert.equal(await grace.field("Comment").inputValue(), "Later is safer");
  await grace.page.reload();
  await grace.button("I have read them").dblclick();
  assert.equal(await grace.field("Your version of note").inputValue(), "Out at two");
  await linus.visit("/inbox");
  await linus.sees("Nothing is waiting for you");
  await grace.button("Approve with edits").click();
  await grace.sees("Nothing is waiting for you");

  await linus.sees("1 of 2 approved: grace");
  await linus.button("Approve").click();
  await ada.entry("Sent: Out at two").waitFor();
  await ada.sees("2 of 2 approved: grace, linus");

  // Whoever has approved can still change their mind.
  await ada.call("POST", "/rules/deploy/runs", { threadId: thread.id });
  await linus.open(thread);
  await linus.button("Approve").click();
  await linus.sees("1 of 2 approved: linus");
  assert.equal(await linus.button("Approve").count(), 0);
  await linus.button("Reject").click();
  await ada.page.locator(".approval-card").last().getByText("rejected").waitFor();
});
