import assert from "node:assert/strict";
import { assertSound } from "./stage/checks.js";
import { sandboxScene, shellEnvironment } from "./stage/sandbox.js";
import { chat, scene } from "./stage/scene.js";
import { ScriptedModel } from "./stage/scripted-model.js";

function header({ page }) {
  return page.locator(".thread-header");
}

async function statuses(person) {
  return (await person.call("GET", "/runs")).items.map(({ status }) => status);
}

/** A run that works until it is stopped, with a follow-up that waits behind it. */
async function runWithFollowUp(person, parent) {
  const task = "echo Begun; exec tail -f /dev/null";
  const request = { kind: "sandbox", environment: "shell", title: "Endless", task };
  const run = await person.call("POST", "/runs", { ...request, parentThreadId: parent.id });
  await person.open({ id: run.threadId });
  await person.entry("Output").getByText("Begun").waitFor();
  const queued = person.page.waitForResponse(async (response) => {
    return /\/runs\/run_\w+$/.test(response.url()) && (await response.json()).status === "queued";
  });
  await person.sayToAgent("echo Pushed");
  await queued;
}

sandboxScene("Stop ends a run and the follow-up that waits behind it", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  await shellEnvironment(ada);
  const parent = await ada.call("POST", "/threads", { title: "Launch" });
  await runWithFollowUp(ada, parent);
  assert.equal(await header(ada).getByRole("status").textContent(), "running");
  await ada.button("Stop").click();
  await header(ada).getByText("cancelled").waitFor();
  await ada.button("Stop").waitFor({ state: "detached" });
  assert.deepEqual(await statuses(ada), ["cancelled", "cancelled"]);

  await runWithFollowUp(ada, parent);
  await ada.open(parent);
  await ada.entry("queued").getByRole("button", { name: "Stop" }).click();
  await ada.entry("Started a run").filter({ hasText: "cancelled" }).nth(3).waitFor();
  assert.deepEqual(await statuses(ada), Array(4).fill("cancelled"));
});

scene("Stop is offered for a run or a bot at work under a run that has ended", async (stage) => {
  const ada = await stage.signedIn("ada");
  const model = await ScriptedModel.behindBot(stage, ada, "scribe");
  const parent = await ada.call("POST", "/threads", { title: "Launch" });
  const start = (title, parentThreadId) => {
    return ada.call("POST", "/runs", { kind: "local", title, parentThreadId });
  };
  const outer = await start("Outer", parent.id);
  await ada.call("POST", `/runs/${outer.id}/cancel`, {});
  // A run that starts before its parent's cancellation is handed over ends with it.
  for (let run = outer; !run.handedOver;) {
    run = await ada.call("GET", `/runs/${outer.id}`);
  }
  await start("Inner", outer.threadId);

  await ada.open(parent);
  await ada.entry("Started a run").getByText("Work goes on").waitFor();
  await ada.button("Stop").click();
  await ada.button("Stop").waitFor({ state: "detached" });
  assert.deepEqual(await statuses(ada), ["cancelled", "cancelled"]);

  await ada.open({ id: outer.threadId });
  await ada.post({ id: outer.threadId }, chat("@scribe what happened?"));
  const answer = await model.asked();
  await header(ada).getByText("Work goes on").waitFor();
  await assertSound(ada);
  await header(ada).getByRole("button", { name: "Stop" }).click();
  await answer.hungUp;
  await header(ada).getByRole("button", { name: "Stop" }).waitFor({ state: "detached" });
});
