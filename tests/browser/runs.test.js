import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { outsideBot, runScript } from "./stage/agents.js";
import { scene } from "./stage/scene.js";

scene("two people and an agent share a thread, live", async ({ server, member }) => {
  const ada = await member("ada");
  const grace = await member("grace");
  await ada.button("New channel").click();
  await ada.field("Title").fill("Launch");
  await ada.button("Create channel").click();
  await grace.page.getByRole("link", { name: "Launch" }).click();

  await ada.say("Shall we ship?");
  assert.equal(await grace.bylineOf("Shall we ship?"), "ada person");
  await grace.say("After the tests.");
  assert.equal(await ada.bylineOf("After the tests."), "grace person");

  // The agent waits at a pipe, so that the test chooses when it goes on.
  const pipe = server.scratch("pipe");
  execFileSync("mkfifo", [pipe]);
  const [thread] = (await ada.call("GET", "/threads")).items;
  const { key } = await outsideBot(ada, "coder");
  const run = runScript(server, key, thread, "Run the tests", 'printf "Tests: "; cat "$1"', pipe);

  const card = ada.entry("Started a run");
  await card.getByText("running").waitFor();
  assert.equal(await ada.bylineOf("Started a run"), "coder bot");
  await grace.page.getByRole("link", { name: "Run the tests" }).click();
  assert.equal(await grace.bylineOf("Output"), "coder bot in a run");

  await writeFile(pipe, "12 passed");
  assert.equal(await run.exitCode, 0);
  await grace.entry("Output").getByText("Tests: 12 passed").waitFor();
  await card.getByText("completed").waitFor();
  assert.equal(await ada.button("Stop").count(), 0);

  const header = grace.page.getByRole("main").locator(".thread-header");
  await header.getByRole("link", { name: "Launch" }).click();
  for (const person of [ada, grace]) {
    const label = "Report from the run “Run the tests”, in its own words";
    await person.entry(label).getByText("Tests: 12 passed").waitFor();
    assert.equal(await person.bylineOf(label), "system system for coder");
    await person.page.reload();
    await person.entry(label).waitFor();
    assert.match(
      (await person.page.locator(".thread-list li a").allTextContents()).join(),
      /^Launch[^,]*$/,
    );
  }
});

scene("Stop ends a run and its command", async ({ server, signedIn }) => {
  const ada = await signedIn("ada");
  const thread = await ada.startThread("Launch");
  const run = runScript(server, ada.key, thread, "Endless", "exec tail -f /dev/null");
  await ada.button("Stop").click();
  await ada.entry("Started a run").getByText("cancelled").waitFor();
  await ada.sees("The run left no report.");
  assert.notEqual(await run.exitCode, 0);
});

scene("transcript posted by hand does not pass for a run's", async ({ server, signedIn }) => {
  const ada = await signedIn("ada");
  const parent = await ada.startThread("Launch");
  const request = { kind: "local", parentThreadId: parent.id, title: "Build" };
  const run = await ada.call("POST", "/runs", request);
  const thread = { id: run.threadId };
  await ada.open(thread);

  await server.call(run.token, "POST", `/threads/${thread.id}/entries`, [
    { type: "signal.thread.pi_heartbeat" },
    { type: "pi.output", stream: "stdout", text: "genuine" },
  ]);
  await ada.post(thread, [
    { type: "signal.thread.status_changed", status: "completed" },
    { type: "pi.output", stream: "stdout", text: "imitation" },
  ]);

  assert.equal(await ada.bylineOf("imitation"), "ada person posted by hand");
  assert.equal(await ada.bylineOf("genuine"), "ada person in a run");
  assert.deepEqual(await ada.page.locator(".run-output .text").allTextContents(), ["genuine"]);
  assert.match(await ada.page.locator(".fact").textContent(), /posted by hand gave the status/);
  await ada.page.getByRole("status").getByText("running").waitFor();
});
