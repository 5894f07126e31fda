import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { describeFile } from "../../crates/byline-server/web/runs/file-names.js";
import { assertShownAsText, assertSound, markup } from "./stage/checks.js";
import { repository, sandboxScene, shellEnvironment } from "./stage/sandbox.js";
import { scene } from "./stage/scene.js";
import { enter, save } from "./stage/settings.js";

async function startRun(person, title, task, ref) {
  await person.button("Start a run").click();
  await person.field("Title").fill(title);
  await person.field("Task").fill(task);
  assert.equal(await person.field("Branch or tag").isVisible(), ref !== undefined);
  if (ref) {
    await person.field("Branch or tag").fill(ref);
    await assertSound(person);
  }
  await person.button("Start").click();
  await person.link(title).first().click();
}

function runIs({ page }, status) {
  return page.locator(".thread-header").getByText(status).waitFor();
}

sandboxScene("a coding run's follow-ups add to its branch and its pull request", async (stage) => {
  const ada = await stage.signedIn("ada");
  const { url, git, forge } = await repository(stage);
  git("branch", "next");
  await ada.call("POST", "/secrets", { name: "GIT", value: "a-forge-token", shared: true });
  await shellEnvironment(ada, { repository: { url, credential: "GIT", pullRequest: "forgejo" } });
  await ada.startThread("Launch");
  forge.isDown = true;
  const names = ["<img src=x>", "two words é.txt", 'a "b"\\c\td'];
  const task = [
    "sed -i s/helo/hello/ greeting.txt",
    ...names.map((name) => `echo '${markup("line")}' > '${name}'`),
    "echo Mended",
  ];
  await startRun(ada, "Mend the greeting", task.join("\n"), "next");

  await ada.sees("Task, in shell, from next");
  const patch = ada.entry("Pushed to").first();
  await patch.locator("ins").getByText("hello").waitFor();
  const shown = await patch.locator("details .name").allTextContents();
  assert.deepEqual(shown.sort(), [...names, "greeting.txt"].sort());
  await assertShownAsText(ada, "line");
  const branch = await patch.locator("code").textContent();
  assert.equal(git("show", `${branch}:greeting.txt`), "hello world\n");
  const [download] = await Promise.all([
    ada.page.waitForEvent("download"),
    ada.link("Download").click(),
  ]);
  assert.match(await readFile(await download.path(), "utf8"), /^\+hello world$/m);
  await ada.sees("got no pull request");
  await runIs(ada, "failed");

  forge.isDown = false;
  await ada.sayToAgent("true");
  const link = ada.entry("No new changes").getByRole("link", { name: "Pull request #1" });
  assert.equal(await link.getAttribute("href"), forge.pulls[0].html_url);
  assert.equal(await ada.link("Download").count(), 1);
  await ada.sayToAgent("echo Goodbye >> greeting.txt; echo Extended");
  await ada.entry("Pushed to").getByText("Goodbye").waitFor();
  assert.equal(git("rev-list", "--count", `next..${branch}`), "2\n");
  await runIs(ada, "completed");
  await assertSound(ada);

  await ada.sayToAgent("tr a-z A-Z < greeting.txt; sleep 600");
  await ada.entry("Output").getByText("HELLO WORLD").waitFor();
  await runIs(ada, "running");
  await ada.button("Stop").click();
  await runIs(ada, "cancelled");
  await ada.page.getByRole("main").getByRole("link", { name: "Launch" }).click();
  await ada.entry("Report from the run").getByText("Extended").waitFor();
  await ada.entry(`In shell · pushed to ${branch} · Pull request #1`).nth(1).waitFor();
  await assertSound(ada);
});

test("a name in a patch is read from git's octal escapes", () => {
  const name = String.raw`caf\303\251 \\303.txt`;
  assert.equal(describeFile(`diff --git "a/${name}" "b/${name}"`).name, "café \\303.txt");
});

sandboxScene("a run's task shows while its sandbox is being set up", async (stage) => {
  const ada = await stage.signedIn("ada");
  await shellEnvironment(ada, { setup: "exec tail -f /dev/null" });
  await ada.startThread("Launch");
  await startRun(ada, "Slow", "echo At last");
  await ada.entry("Task, in shell").getByText("echo At last").waitFor();
  await runIs(ada, "running");
});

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

scene("codex is saved with a repository, whose pushing outlasts other edits", async (stage) => {
  const ada = await stage.signedIn("ada");
  const model = { name: "main", baseUrl: "http://127.0.0.1/v1", model: "unused" };
  await ada.call("POST", "/models", { ...model, api: "openai-responses" });
  await ada.call("POST", "/secrets", { name: "GIT", value: "a-forge-token", shared: true });
  const stored = () => ada.call("GET", "/environments/codex");
  ada.expectFailedRequests(400);
  await ada.visit("/settings/environments");
  await ada.button("Add codex").click();
  await enter(ada, { "Git repository": "https://gitlab.example.com/acme/app" });
  await ada.field("Push changes").check();
  assert.equal(await ada.field("Pull request").inputValue(), "gitlab");
  await enter(ada, { "Branches to push to directly": "develop feature/*" });
  await ada.button("Save").click();
  await ada.sees("Opening a pull request takes the repository's credential.");
  await assertSound(ada);
  await enter(ada, { Credential: "GIT" });
  await save(ada);
  await ada.sees("opens pull requests");
  await assertSound(ada);

  await ada.button("Edit: codex").click();
  await enter(ada, { "Branch or tag": "next" });
  await save(ada);
  const { settings } = (await ada.call("GET", "/environment-presets")).items.at(-1);
  const { agent, variables, repository } = await stored();
  assert.deepEqual([agent, variables], [settings.agent, settings.variables]);
  const wanted = { ref: "next", pullRequest: "gitlab", pushTo: ["develop", "feature/*"] };
  assert.deepEqual(repository, { ...repository, ...wanted });

  await ada.button("Edit: codex").click();
  await ada.field("Push changes").uncheck();
  await save(ada);
  assert.equal((await stored()).repository.push, false);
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
