import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { assertShownAsText, assertSound, markup } from "./stage/checks.js";
import { repository, sandboxScene, shellEnvironment } from "./stage/sandbox.js";
import { scene } from "./stage/scene.js";

async function startRun(person, title, task) {
  await person.button("Start a run").click();
  await person.field("Title").fill(title);
  await person.field("Task").fill(task);
  await person.button("Start").click();
  await person.link(title).first().click();
}

function runIs({ page }, status) {
  return page.locator(".thread-header").getByText(status).waitFor();
}

sandboxScene(
  "a coding run shows its patch and its branch, and takes a follow-up",
  async (stage) => {
    const ada = await stage.signedIn("ada");
    const { url, git } = await repository(stage);
    await shellEnvironment(ada, { repository: { url, push: true } });
    await ada.startThread("Launch");
    const task = `sed -i s/helo/hello/ greeting.txt\necho '${markup("line")}' > '<img src=x>'\necho Mended`;
    await startRun(ada, "Mend the greeting", task);

    const patch = ada.entry("Pushed as");
    await patch.locator("ins").getByText("hello").waitFor();
    await patch.getByText("<img src=x>", { exact: true }).waitFor();
    await assertShownAsText(ada, "line");
    const branch = await patch.locator("code").textContent();
    assert.equal(git("show", `${branch}:greeting.txt`), "hello world\n");
    const [download] = await Promise.all([
      ada.page.waitForEvent("download"),
      ada.link("Download").click(),
    ]);
    assert.match(await readFile(await download.path(), "utf8"), /^\+hello world$/m);
    await runIs(ada, "completed");
    await assertSound(ada);

    await ada.say("tr a-z A-Z < greeting.txt; sleep 600");
    await ada.entry("Output").getByText("HELLO WORLD").waitFor();
    await runIs(ada, "running");
    await ada.button("Stop").click();
    await runIs(ada, "cancelled");
    await ada.page.getByRole("main").getByRole("link", { name: "Launch" }).click();
    await ada.entry("Report from the run").getByText("Mended").waitFor();
    await ada.sees(`In shell · pushed ${branch}`);
    await assertSound(ada);
  },
);

sandboxScene("an environment is defined, tested and edited in the settings", async (stage) => {
  const ada = await stage.signedIn("ada");
  await ada.visit("/settings/environments");
  await ada.button("Add environment").click();
  await ada.field("Name").fill("app");
  await ada.field("Agent's command").fill(`sh -c 'echo "$GREETING"; sh'`);
  await ada.field("Set-up, network, secrets and limits").check();
  await ada.field("Variables").fill(`GREETING='${markup("variable")}'`);
  await assertSound(ada);
  await ada.button("Save").click();
  await ada.button("Test: app").click();
  await ada.entry("Output").getByText("ready").waitFor();
  await runIs(ada, "completed");
  await assertShownAsText(ada, "variable");

  await ada.visit("/settings/environments");
  await ada.button("Edit: app").click();
  await ada.field("Agent's command").fill("sleep 600");
  await ada.field("Set-up, network, secrets and limits").check();
  await ada.field("Seconds").fill("1");
  await ada.button("Save").click();
  await ada.sees("sleep 600");
  assert.deepEqual((await ada.call("GET", "/environments/app")).variables, {
    GREETING: markup("variable"),
  });
  await ada.button("Test: app").click();
  await ada.sees("Failure: it ran out of time");
  await runIs(ada, "failed");
  await assertSound(ada);
});

scene("a preset is saved whole, and a member lends it a secret", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  const model = { name: "main", api: "openai", baseUrl: "http://127.0.0.1/v1", model: "unused" };
  await ada.call("POST", "/models", model);
  await ada.visit("/settings/environments");
  await ada.button("Add claude-code").click();
  await ada.sees("This agent needs a model with the anthropic API");
  await ada.button("Close").click();
  await ada.button("Add pi").click();
  await ada.button("Save").click();
  await ada.button("Test: pi").waitFor();
  const [{ settings }] = (await ada.call("GET", "/environment-presets")).items;
  const saved = await ada.call("GET", "/environments/pi");
  assert.deepEqual(saved, { ...saved, ...settings, model: "main" });

  const agent = { protocol: "command", command: [markup("command")] };
  await shellEnvironment(ada, { agent, secrets: ["TOKEN"] });
  await grace.call("POST", "/secrets", { name: "TOKEN", value: "a-token-of-her-own" });
  await grace.visit("/settings/environments");
  await grace.button("Use my secret: shell").click();
  await grace.button("Approve").click();
  await grace.sees("Uses your TOKEN");
  assert.equal(await grace.button("Edit: shell").count(), 0);

  await assertShownAsText(ada, "command");
  await assertSound(ada);
  await ada.button("Remove: pi").click();
  await ada.button("Remove").click();
  await ada.button("Test: pi").waitFor({ state: "detached" });
});

scene("an agent's tool calls fold away with their results, as text", async (stage) => {
  const ada = await stage.signedIn("ada");
  const parent = await ada.call("POST", "/threads", { title: "Launch" });
  const run = await ada.call("POST", "/runs", {
    kind: "local",
    parentThreadId: parent.id,
    title: "Build",
  });
  await ada.open({ id: run.threadId });
  await stage.server.call(run.token, "POST", `/threads/${run.threadId}/entries`, [
    {
      type: "signal.thread.coding_session_started",
      command: ["pi"],
      environment: markup("environment"),
      task: markup("task"),
    },
    { type: "pi.assistant", text: "" },
    { type: "pi.tool_call", call: "a", tool: markup("tool"), arguments: markup("arguments") },
    { type: "pi.tool_call", call: "b", tool: "bash", arguments: '{"command":"make test"}' },
    { type: "pi.permission", call: "b", granted: true },
    { type: "pi.tool_result", call: "b", ok: false, text: "2 tests broke" },
    { type: "pi.tool_result", call: "a", ok: true, text: markup("result") },
    { type: "signal.thread.pi_failed", class: "auth", message: markup("cause") },
  ]);
  await ada.sees("Failure: a key or a password was refused");
  assert.equal(await ada.page.getByRole("log").getByRole("article").count(), 3);

  const calls = ada.page.locator(".agent-tools details");
  assert.deepEqual(await calls.last().locator(".badge").allTextContents(), ["permitted", "failed"]);
  await calls.first().locator("summary").click();
  await calls.first().getByText(markup("result")).waitFor();
  assert.equal(await ada.page.getByText("2 tests broke").isVisible(), false);
  await assertShownAsText(ada, "environment", "task", "tool", "arguments", "cause");
  await assertSound(ada);
});
