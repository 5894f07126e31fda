import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { createServer } from "node:http";
import { assertShownAsText, assertSound, markup } from "./stage/checks.js";
import { listen } from "./stage/loopback.js";
import { watchWrites } from "./stage/network.js";
import { confirmInstall, confirmRemoval, install, manualRule } from "./stage/rules.js";
import { chat, scene } from "./stage/scene.js";

function runIs(person, status) {
  return person.page.getByRole("status").getByText(status).waitFor();
}

async function runByHand(person, inputs = {}) {
  await person.button("Run").click();
  for (const [name, value] of Object.entries(inputs)) {
    await person.field(name).fill(value);
  }
  await person.button("Run now").click();
}

scene("a member runs a rule, and an admin approves it in the thread", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  await ada.visit("/rules");
  await ada.sees("No rules yet");
  await ada.link("release-approval").click();
  await ada.button("Install…").click();
  await confirmInstall(ada, "create threads, and post in those");
  await ada.sees("It has not fired yet");

  await grace.visit("/rules");
  await grace.sees("By hand");
  await assertSound(grace);
  await grace.link("release-approval").first().click();
  await runByHand(grace, { version: "1.4.0" });
  await grace.row("sign_off").getByText("waiting").waitFor();
  await grace.sees("Waits for any admin");
  await runIs(grace, "Waiting for approval");
  await ada.row("Waiting for approval").waitFor();
  assert.equal(await grace.button("Cancel run").count(), 0);

  await ada.link("Inbox 1 waiting").click();
  await ada.link("Release 1.4.0").click();
  const request = "grace asks to release 1.4.0.";
  assert.equal(await ada.bylineOf(request), "release-approval rule");
  await ada.field("Comment").fill("The tests pass");
  await assertSound(ada);
  await ada.button("Approve").click();
  await ada.entry(request).getByText("Decided by ada").waitFor();
  await ada.entry("ada approved 1.4.0. Ship it.").waitFor();
  await ada.sees("The tests pass");
  assert.equal(await ada.button("Approve").count(), 0);
  await runIs(grace, "completed");
});

scene("only those whom an approval names can decide it", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  const thread = await ada.startThread("Launch");
  const ask = `do = "approval"\napprovers = ["grace"]\ntext = "${markup("request")}"`;
  await install(ada, manualRule("gate", "", ask, 'do = "notice"\ntext = "Going ahead"'));
  const run = await ada.call("POST", "/rules/gate/runs", { threadId: thread.id });
  await ada.sees("Waits for grace");
  assert.equal(await ada.button("Approve").count(), 0);

  await grace.open(thread);
  await grace.field("Comment").fill(markup("comment"));
  await grace.button("Reject").click();
  await ada.sees("Decided by grace");
  await assertShownAsText(ada, "request", "comment");
  await ada.visit(`/rule-runs/${run.id}`);
  await runIs(ada, "rejected");
  await ada.sees(`grace rejected it: ${markup("comment")}`);
});

scene("the editor finds a mistake's place, and a dry run writes nothing", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const thread = await ada.call("POST", "/threads", { title: "Operations" });
  await ada.post(thread, [chat("All is well"), chat(`An outage: ${markup("message")}`)]);
  await ada.visit("/rules");
  await ada.link("New rule").click();
  await ada.sees("post in the threads that set it off");
  const source = (await ada.field("Source").inputValue()).replace(
    "author.name",
    "entry.payload.text",
  );

  await ada.field("Source").fill(source.replace("notice", markup("verb")));
  await ada.button("Line 8, column 6").click();
  const selected = await ada.field("Source").evaluate((box) => {
    return box.value.slice(box.selectionStart, box.selectionEnd);
  });
  assert.equal(selected, `"${markup("verb")}"`);
  await assertShownAsText(ada, "verb");
  await assertSound(ada);
  await ada.button("Install…").click();
  await ada.page.getByRole("alert").getByText("Line 8, column 6").waitFor();

  const uncovered = `${source}\n[[steps]]\ndo = "create_thread"\ntitle = "{{ author.nmae }}"\n`;
  await ada.field("Source").fill(uncovered);
  await ada.page.reload();
  await ada.sees("create_threads = true");
  await ada.button("Dry run").click();
  await ada.button("Show what would fire").click();
  await ada.sees("Would fire: 1, of which 1 would fail.");
  await ada.page.getByRole("dialog").getByText("create_threads = true").first().waitFor();
  await assertShownAsText(ada, "message");
  await assertSound(ada);
  assert.deepEqual((await ada.call("GET", "/rules")).items, []);
  assert.equal((await ada.call("GET", `/threads/${thread.id}/entries`)).items.length, 2);
});

scene("a narrowed grant fails a run, which goes on once it is restored", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const steps = ['do = "create_thread"\ntitle = "Retro"', 'do = "sleep"\nfor = "1h"'];
  const source = manualRule("retro", "create_threads = true", ...steps);
  await install(ada, `description = "${markup("description")}"\n${source}`);
  await ada.visit("/rules/retro");
  await ada.button("Change grant").click();
  await ada.field("Create thread").uncheck();
  await ada.button("Save").click();
  await ada.sees("Drift:");
  await assertShownAsText(ada, "description");

  await runByHand(ada);
  await runIs(ada, "failed");
  await ada.sees("narrowed or revoked");
  await assertSound(ada);
  await ada.link("retro").click();
  await ada.button("Change grant").waitFor();
  await assertSound(ada);
  await ada.button("Change grant").click();
  await ada.field("Create thread").check();
  await ada.button("Save").click();
  await ada.page.getByText("Drift:").waitFor({ state: "detached" });

  await ada.row("failed").getByRole("link").click();
  const retries = watchWrites(ada, /\/retry$/);
  await ada.button("Retry step").dblclick();
  await ada.row("Create thread").getByText("completed").waitFor();
  await ada.row("Sleep").getByText("waits until").waitFor();
  assert.equal(retries.length, 1);
  await ada.button("Cancel run").click();
  await runIs(ada, "cancelled");

  await ada.link("retro").click();
  await ada.link("Edit").click();
  await ada.field("Source").fill(source.replace("1h", "2h"));
  await ada.button("Install…").click();
  await confirmInstall(ada, "It replaces the rule of this name.");
  await ada.sees("By hand · Version 2");
  await ada.button("Remove").click();
  await confirmRemoval(ada);
});

scene("a destination gets its secret, and its refusal can be skipped", async (stage) => {
  const tokens = [];
  const pager = createServer((request, response) => {
    tokens.push(request.headers["x-token"]);
    response.writeHead(400).end();
  });
  const port = await listen(stage, pager);

  const ada = await stage.signedIn("ada");
  await ada.visit("/settings/destinations");
  await ada.button("Add destination").click();
  await ada.field("Name").fill("pager");
  await ada.field("Address").fill(`http://127.0.0.1:${port}/hidden-path`);
  await ada.field("Secret").fill("the-pager-token");
  await ada.field("Header").fill("X-Token");
  await ada.button("Save").click();
  await ada.button("Replace: pager").waitFor();
  assert.doesNotMatch(await ada.page.content(), /hidden-path|the-pager-token/);
  await assertSound(ada);

  await install(
    ada,
    manualRule("page", 'destinations = ["pager"]', 'do = "http"\ndestination = "pager"'),
  );
  await ada.visit("/rules/page");
  await runByHand(ada);
  await ada.button("Skip step").click();
  await ada.row("Send request").getByText("skipped").waitFor();
  await runIs(ada, "completed");
  assert.deepEqual(tokens, ["the-pager-token"]);

  await ada.visit("/settings/destinations");
  await ada.button("Remove: pager").click();
  await ada.button("Remove").click();
  await ada.sees("No destinations.");
});

scene("a webhook's secret is shown once, and a paused rule lists its drops", async (stage) => {
  const ada = await stage.signedIn("ada");
  const issue = { title: "Down", html_url: "issue/1", labels: [{ name: "incident" }] };
  const body = JSON.stringify({ action: "opened", issue });
  await ada.visit("/rule-drafts?example=incident-webhook");
  await ada.button("Dry run").click();
  await ada.field("Body or inputs, as JSON").fill(body);
  await ada.field("Headers, as JSON").fill('{"X-GitHub-Event": "issues"}');
  await ada.button("Show what would fire").click();
  await ada.sees('title = "Incident: Down"');
  await ada.button("Close").click();

  await ada.button("Install…").click();
  await ada.button("Install").waitFor();
  await assertSound(ada);
  await confirmInstall(ada, "create threads");
  await ada.sees("This is the secret.");
  const shown = () => ada.page.locator(".copyable code").allTextContents();
  const [url, first] = await shown();
  async function deliver(secret) {
    const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
    const headers = { "X-GitHub-Event": "issues", "X-Hub-Signature-256": signature };
    return (await fetch(url, { method: "POST", headers, body })).status;
  }
  assert.equal(await deliver(first), 202);
  await ada.row("By webhook").getByText("completed").waitFor();
  await assertSound(ada);

  await ada.button("Pause").click();
  await ada.sees("Paused.");
  assert.equal(await deliver(first), 202);
  await ada.page.reload();
  await ada.sees("the rule was paused");
  assert.deepEqual(await shown(), [url]);
  await ada.button("Resume").click();
  await ada.button("Pause").waitFor();

  await ada.button("New secret").click();
  await ada.button("Replace the secret").click();
  await ada.sees("This is the secret.");
  assert.equal(await deliver(first), 401);
  assert.equal(await deliver((await shown())[1]), 202);
});

scene("markup in a rule's text, and in what its run says, stays text", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  const ask = 'do = "approval"\ntext = "{{ inputs.note }}"';
  const lost = `do = "notice"\nthread = "${markup("thread")}"\ntext = "${markup("source")}"`;
  const source = manualRule("gate", "", ask, lost);
  await install(ada, source.replace("[when]", '[when]\ninputs = ["note"]'));
  await ada.visit("/rules/gate");
  await assertShownAsText(ada, "source");
  await ada.button("Run").click();
  await ada.field("note").fill(markup("input"));
  await ada.field("From the thread").selectOption(thread.id);
  await ada.button("Run now").click();

  await ada.field("Comment").fill(markup("comment"));
  await assertShownAsText(ada, "input");
  await assertSound(ada);
  await ada.button("Approve").click();
  await runIs(ada, "failed");
  await ada.row("Approval").getByText("Output").click();
  await assertShownAsText(ada, "comment", "thread");
});

scene("a failed run reaches whoever set it off, and a name keeps its meaning", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const thread = await ada.call("POST", "/threads", { title: "Alerts" });
  const steps = [
    'do = "notice"\nthread = "Alerts"\nreply_to = "{{ entry.id }}"\ntext = "Looking into it"',
    'do = "read"\nartifact = "rota"\non_error = "continue"',
    'id = "second"\ndo = "read"\nartifact = "rota"',
  ];
  const source = manualRule("first-look", 'threads = ["Alerts"]', ...steps);
  await install(ada, source.replace("manual = true", 'on = "chat"'));
  await ada.visit("/rules");
  await ada.link("first-look").waitFor();

  await grace.open(thread);
  await grace.say("It is down");
  await grace.entry("Looking into it").getByRole("link", { name: "grace It is down" }).waitFor();
  await grace.page.getByRole("link", { name: /^Inbox/ }).click();
  await grace.row("reports a failed run").getByRole("link").click();
  await grace.row("second").getByText("failed", { exact: true }).waitFor();
  await grace.sees("An admin can try it again");

  await ada.link("1 failed run").click();
  await ada.sees("the run went on");
  await ada.link("first-look").click();
  await ada.row("rota").getByText("unbound").waitFor();
  await ada.sees("Install the rule again");
  await ada.call("PATCH", `/threads/${thread.id}`, { title: markup("title") });
  await ada.sees("Thread “Alerts”, now called");
  await assertShownAsText(ada, "title");
  await assertSound(ada);
});
