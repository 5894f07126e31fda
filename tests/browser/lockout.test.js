import assert from "node:assert/strict";
import { assertSound } from "./stage/checks.js";
import { scene } from "./stage/scene.js";
import { submit, visit } from "./stage/settings.js";

const EVERYTHING = "forbid (principal, action, resource);";
const KEPT_OUT = "A guardrail keeps you out of this workspace. Ask an owner to remove it.";

scene("an owner finds and removes the guardrails that forbid everything", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  [ada, grace].forEach((person) => person.expectFailedRequests("401|403"));
  await ada.joinThreads(await grace.startThread("Launch"));
  for (const [name, policy] of [
    ["harmless", 'forbid (principal, action == Action::"create_bot", resource);'],
    ["no-threads", 'forbid (principal, action == Action::"open", resource);'],
    ["everything", EVERYTHING],
  ]) {
    await ada.call("POST", "/guardrails", { name, policy });
  }
  await grace.sees(KEPT_OUT);
  await assertSound(grace);
  await grace.button("Sign in as someone else").click();
  await grace.submitCredentials("Sign in");
  await grace.page.getByRole("alert").getByText(KEPT_OUT).waitFor();

  await ada.context.clearCookies();
  await ada.visit("");
  await ada.submitCredentials("Sign in");
  await ada.sees("A guardrail locks you out of the threads: no-threads, everything.");
  await ada.sees("The threads are hidden");
  await assertSound(ada);
  await ada.link("Review the guardrails").click();
  await submit(ada, "Remove: no-threads");
  await ada.sees("A guardrail locks you out of the threads: everything.");
  await submit(ada, "Remove: everything");
  await ada.link("Launch").click();
  await ada.say("We are back");
  assert.equal(await ada.link("Review the guardrails").count(), 0);

  await grace.submitCredentials("Sign in");
  await grace.entry("We are back").waitFor();
});

scene("an owner is told at once of a guardrail that locks them out", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  ada.expectFailedRequests(403);
  await visit(ada, "guardrails");
  await submit(ada, "Add guardrail", { Name: "everything", Policy: EVERYTHING });
  await ada.sees("A guardrail locks you out of the threads: everything.");
  await ada.page.reload();
  await submit(ada, "Remove: everything");
  await ada.link("Review the guardrails").waitFor({ state: "detached" });
  await ada.sees("No guardrails");
});
