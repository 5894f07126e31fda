import assert from "node:assert/strict";
import { SCREENS, assertSound } from "./stage/checks.js";
import { loseAnswers } from "./stage/network.js";
import { sandboxScene, shellEnvironment } from "./stage/sandbox.js";
import { scene } from "./stage/scene.js";
import { ScriptedModel } from "./stage/scripted-model.js";

/** It speaks pi's RPC, prints each prompt, and settles after the second. */
const PI = `for prompt in task correction; do
  read -r line
  echo '{"type":"response","success":true}'
  echo "Heard: $line"
done
echo '{"type":"agent_settled"}'`;

sandboxScene("only a message sent to the agent reaches it, or starts a run", async (stage) => {
  const ada = await stage.signedIn("ada");
  const phone = { viewport: SCREENS.phone, hasTouch: true, isMobile: true };
  const grace = await stage.signedIn("grace", "member", phone);
  await shellEnvironment(ada, { agent: { protocol: "pi", command: ["sh", "-c", PI] } });
  const parent = await ada.call("POST", "/threads", { title: "Launch" });
  const request = { kind: "sandbox", environment: "shell", title: "Paint", task: "Paint it" };
  const run = await ada.call("POST", "/runs", { ...request, parentThreadId: parent.id });
  const thread = { id: run.threadId };
  const askers = async () => (await ada.call("GET", "/runs")).items.map((it) => it.principalId);
  await Promise.all([ada.open(thread), grace.open(thread)]);
  await ada.entry("Output").getByText("Paint it").waitFor();

  await grace.say("Looks promising");
  await ada.entry("Looks promising").waitFor();
  assert.equal(await ada.entry("Looks promising").locator(".to-agent").count(), 0);

  const endLoss = await loseAnswers(grace, /\/entries$/);
  await grace.field("Message").fill("Add a border");
  await grace.button("Send to agent").dblclick();
  await grace.page
    .locator(".unsent", { hasText: "Trying again" })
    .getByText("For the agent")
    .waitFor();
  await grace.page.reload();
  endLoss();
  await grace.entry("Sent to the agent").waitFor();
  await grace.page.locator(".unsent").waitFor({ state: "detached" });

  const { items } = await ada.call("GET", `/threads/${thread.id}/entries`);
  const [border, ...twins] = items.filter(({ payload }) => payload.toAgent);
  assert.deepEqual(twins, []);
  await grace.post(thread, { type: "pi.steered", entryId: border.id });
  await ada.sees("posted by hand");

  await ada.field("Message").fill("Make it blue");
  await ada.field("Message").press("Alt+Enter");
  await ada.entry("Output").getByText("Make it blue").waitFor();
  await grace.entry("Reached the agent").getByText("Make it blue").waitFor();
  await grace.entry("Output").getByText("Add a border").waitFor();
  assert.equal(await grace.entry("Reached the agent").count(), 1);
  assert.equal(await grace.entry("Output").getByText("Looks promising").count(), 0);
  assert.deepEqual((await askers()).sort(), [ada.id, grace.id].sort());
  await assertSound(grace);

  await grace.visit("/activity");
  await grace.row("worked on the run Paint").getByText("running").waitFor();
  await ada.button("Stop").click();
  await grace.row("worked on the run Paint").getByText("cancelled").waitFor();
});

sandboxScene("a bot's command and a local run have no agent to write to", async (stage) => {
  const ada = await stage.signedIn("ada");
  await shellEnvironment(ada);
  const model = await ScriptedModel.behindBot(stage, ada, "scribe");
  const parent = await ada.startThread("Launch");
  await ada.say("@scribe run it");
  (await model.asked()).callTool("run_command", { command: "true" });
  (await model.asked()).end("I ran it.");
  await ada.call("POST", "/runs", { kind: "local", parentThreadId: parent.id, title: "Build" });

  for (const { threadId } of (await ada.call("GET", "/runs")).items) {
    await ada.open({ id: threadId });
    await ada.field("Message").fill("Well done");
    await ada.field("Message").press("Alt+Enter");
    await ada.field("Message").press("Enter");
    await ada.entry("Well done").waitFor();
    assert.equal(await ada.button("Send to agent").count(), 0);
  }
});

scene("a message that joins a bot's turn does not read as a failure", async (stage) => {
  const ada = await stage.signedIn("ada");
  const model = await ScriptedModel.behindBot(stage, ada, "scribe");
  await ada.startThread("Launch");
  await ada.say("@scribe list the threads");
  const first = await model.asked();
  await ada.say("@scribe only the open ones");
  await ada.page.getByRole("group", { name: "scribe is queued" }).waitFor();
  first.callTool("list_threads", {});
  const second = await model.asked();
  assert.match(second.lines("user").join(), /only the open ones/);
  second.end("Only Launch is open.");

  await ada.entry("Only Launch is open.").waitFor();
  await ada.sees("passed the message to scribe, who was already at work");
  assert.equal(await ada.page.locator(".reason, .open-turns > *").count(), 0);
  await assertSound(ada);
});
