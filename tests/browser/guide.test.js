// The guide, and the settings that need a model's server.

import assert from "node:assert/strict";
import { confirmInstall } from "./stage/rules.js";
import { scene } from "./stage/scene.js";
import { modelServer } from "./stage/scripted-model.js";

const KEY = "the-right-key";
const MARKUP = "<img src=x>";
const USAGE = {
  prompt_tokens: 300,
  prompt_tokens_details: { cached_tokens: 200 },
  completion_tokens: 100,
  total_tokens: 400,
};

/** An OpenAI-style server with two models: `counting` says what it used, and `silent` does not. */
function scriptedModel(after) {
  return modelServer({ after }, (answer) => {
    const { model } = answer.prompt;
    if (answer.headers.authorization !== `Bearer ${KEY}`) {
      return answer.refuse(401, "Incorrect API key");
    }
    if (!["counting", "silent"].includes(model)) {
      return answer.refuse(404, `The model ${model} does not exist`);
    }
    const usage = model === "counting" ? USAGE : undefined;
    return answer.isForTest ? answer.passTest(usage) : answer.end("Hello from the model", usage);
  });
}

async function ask(person, bot) {
  await person.startThread(`Asking ${bot}`);
  await person.say(`@${bot} hello`);
  await person.entry("Hello from the model").waitFor();
}

scene(
  "the first run leads to a model, a bot, a teammate and a rule",
  async ({ member, visitor, after }) => {
    const ada = await member("ada");
    await ada.sees("Welcome to Byline, ada");
    await ada.field("Name").fill("main");
    await ada.field("Provider").selectOption("OpenAI");
    assert.equal(await ada.field("API format").inputValue(), "openai-responses");
    await ada.field("Provider").selectOption("DeepSeek");
    assert.match(await ada.field("Address").inputValue(), /^https:\/\/api\.deepseek\.com/);
    await ada.field("Address").fill(await scriptedModel(after));
    await ada.field("Model ID").fill("counting");
    await ada.field("API key").fill("a-wrong-key");
    await ada.button("Add and test").click();
    await ada.sees("Check the API key.");
    await ada.assertAccessible();
    await ada.field("API key").fill(KEY);
    await ada.button("Save and test").click();
    await ada.sees("It works.");
    await ada.button("Continue").click();

    await ada.button("Create bot").click();
    await ada.sees("Write @assistant in a thread");
    await ada.page.reload();
    await ada.button("Create link").click();
    const grace = await visitor("grace");
    await grace.join(await ada.page.getByRole("main").locator("code").textContent());
    await ada.button("Continue").click();

    await ada.field("Example").selectOption("unanswered-question");
    await ada.button("Review and install").click();
    await confirmInstall(ada, "post in the threads that set it off");
    await ada.sees("unanswered-question is installed.");
    await ada.button("Continue").click();
    await ada.page.locator(".guide-steps [aria-current]").waitFor({ state: "detached" });
    assert.equal(await ada.page.locator(".guide-steps .done").count(), 4);
    await ada.assertAccessible();
    await ask(grace, "assistant");
  },
);

scene("a model that failed its test is not ticked, until it passes", async (stage) => {
  const ada = await stage.signedIn("ada");
  const baseUrl = await scriptedModel(stage.after);
  await ada.call("POST", "/models", { name: "main", api: "openai", baseUrl, model: "counting" });
  await ada.visit("/settings/models");
  await ada.row("main").getByText("not tested").waitFor();
  await ada.call("POST", "/models/main/test", {});
  await ada.row("main").getByText("Check the API key.").waitFor();

  const done = ada.page.locator(".guide-steps .done");
  await ada.visit("/guide");
  await ada.sees("Check the API key.");
  await ada.button("Skip, and use a local agent").click();
  await ada.sees("Skipped");
  assert.equal(await done.count(), 0);
  const offered = await ada.field("Answers with").locator("option").allTextContents();
  assert.deepEqual(offered, ["An agent on my machine"]);

  await ada.button("Add a model").click();
  await ada.field("API key").fill(KEY);
  await ada.button("Save and test").click();
  await ada.button("Continue").click();
  await done.getByText("main").waitFor();
  await ada.visit("/settings/models");
  await ada.row("main").getByText("It works.").waitFor();
});

scene("an owner on a phone skips the model for a local agent", async ({ member, server }) => {
  const ada = await member("ada");
  await ada.page.setViewportSize({ width: 360, height: 740 });
  await ada.button("Skip, and use a local agent").click();
  await ada.button("Create bot").click();
  await ada.sees("byline bot serve assistant -- YOUR_COMMAND");
  await ada.assertAccessible();

  server.command(ada.key, ["bot", "serve", "assistant", "--", "echo", "Hello from the model"]);
  await ask(ada, "assistant");
});

scene("a model's test names what is wrong, as text", async ({ signedIn, after }) => {
  const ada = await signedIn("ada");
  await ada.visit("/settings/models");
  await ada.button("Add model").click();
  await ada.field("Name").fill("main");
  await ada.field("Address").fill(await scriptedModel(after));
  await ada.field("Model ID").fill(MARKUP);
  await ada.field("API key").fill(KEY);
  await ada.button("Add").click();
  await ada.button("Test: main").click();
  await ada.sees("Check the model ID.");
  assert.ok((await ada.page.locator(".verdict").textContent()).includes(MARKUP));

  await ada.button("Edit: main").click();
  await ada.field("Model ID").fill("silent");
  await ada.button("Save").click();
  await ada.page.getByText("silent", { exact: true }).waitFor();
  await ada.button("Test: main").click();
  await ada.sees(/It works, with limits\..*its usage will be estimated/);
  assert.equal((await ada.page.content()).includes(KEY), false);

  await ada.button("Remove: main").click();
  await ada.button("Remove").click();
  await ada.sees("No models yet");
});

scene("usage shows its three sorts apart, against a budget", async (stage) => {
  const ada = await stage.signedIn("ada");
  const baseUrl = await scriptedModel(stage.after);
  for (const name of ["counting", "silent"]) {
    await ada.call("POST", "/models", { name, api: "openai", baseUrl, model: name, apiKey: KEY });
    await ada.call("POST", "/bots", { name, model: name });
    await ask(ada, name);
  }
  const thread = await ada.call("POST", "/threads", { title: "Runs" });
  const run = await ada.call("POST", "/runs", {
    kind: "local",
    parentThreadId: thread.id,
    title: "Build",
  });
  const report = { type: "pi.assistant", text: "Done", usage: { input: 70, output: 7 } };
  await stage.server.call(run.token, "POST", `/threads/${run.threadId}/entries`, report);

  await ada.visit("/settings/usage");
  const figure = (hasText) =>
    ada.page.locator(".figures div", { hasText }).locator("dt + dd").textContent();
  assert.equal(await figure("Metered"), "400");
  await ada.page.locator(".figures").getByText("200 of them cached").waitFor();
  assert.notEqual(await figure("Estimated"), "0");
  assert.equal(await figure("Reported"), "77");
  const chart = ada.page.getByRole("img", { name: "Tokens a day" });
  assert.match(await chart.textContent(), /400 metered, [1-9][\d,]* estimated/);
  assert.match(await ada.page.getByRole("img", { name: "Reported" }).textContent(), /77 reported/);

  await ada.button("Set budget").click();
  await ada.field("Each").selectOption("day");
  await ada.field("Tokens").fill("100000");
  await ada.button("Save").click();
  await ada.sees("daily budget, 100K");
  await ada.button("Edit: Whole workspace, each day").click();
  await ada.field("Tokens").fill("100");
  await ada.button("Save").click();
  await ada.sees("used up");
  await ada.assertAccessible();
  const { items } = await ada.call("GET", "/budgets");
  assert.deepEqual(
    items.map(({ period, tokens }) => [period, tokens]),
    [["day", 100]],
  );
});
