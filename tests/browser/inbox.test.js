import assert from "node:assert/strict";
import { runScript } from "./stage/agents.js";
import { assertShownAsText, assertSound, markup } from "./stage/checks.js";
import { propose, writeDocument } from "./stage/documents.js";
import { install, manualRule } from "./stage/rules.js";
import { chat, scene, wholeBrowserScene } from "./stage/scene.js";

function counts(person, count) {
  return person.link(count ? `Inbox ${count} waiting` : "Inbox").waitFor();
}

scene("all that waits for someone arrives live, and leaves once dealt with", async (stage) => {
  const ada = await stage.member("ada");
  const grace = await stage.member("grace");
  const thread = await ada.call("POST", "/threads", { title: markup("title") });
  const plan = await writeDocument(ada, markup("name"), "Monday");
  await install(ada, manualRule("ship", "", `do = "approval"\ntext = "${markup("approval")}"`));
  await ada.link("Inbox").click();
  await ada.sees("Nothing is waiting for you");
  await assertSound(ada);

  await grace.post(thread, chat(`@Ada ${markup("mention")}`));
  await propose(grace, plan, "Friday", { rationale: markup("rationale") });
  await ada.call("POST", "/rules/ship/runs", { threadId: thread.id });
  await runScript(stage.server, ada.key, thread, markup("run"), "exit 1").exitCode;
  await counts(ada, 4);
  await assertShownAsText(ada, "title", "name", "mention", "rationale", "approval", "run");
  assert.equal(await ada.page.title(), "(4) Inbox · Byline");
  await assertSound(ada);
  await counts(grace, 0);

  await ada.field("Comment").fill("Go ahead");
  await ada.row("reports a failed run").getByRole("button", { name: "Dismiss" }).click();
  await counts(ada, 3);
  assert.equal(await ada.field("Comment").inputValue(), "Go ahead");
  await ada.button("Approve").click();
  await ada.row("reports the end of ship").getByRole("button", { name: "Dismiss" }).click();
  await counts(ada, 2);
  await ada.link("Review").click();
  await ada.button("Accept").click();
  await ada.link("Inbox 1 waiting").click();
  await ada.row("grace person mentioned you").getByRole("link").click();
  await ada.page.locator(".revealed", { hasText: markup("mention") }).waitFor();
  await counts(ada, 0);
  assert.deepEqual((await ada.call("GET", "/inbox")).items, []);
});

scene("a rule's failed run leads to its steps, and all can be dismissed", async (stage) => {
  const ada = await stage.member("ada");
  const grace = await stage.signedIn("grace");
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  await install(ada, manualRule("tidy", "", 'do = "edit"\nartifact = "absent"\nappend = "x"'));
  const run = await ada.call("POST", "/rules/tidy/runs", {});
  await grace.post(thread, [chat("@ada one"), chat("@ada two")]);
  await ada.link("Inbox 3 waiting").click();
  await ada.link("tidy").click();
  await ada.page.waitForURL(`**/rule-runs/${run.id}`);
  await ada.page.goBack();
  await ada.button("Dismiss all").click();
  await ada.sees("Nothing is waiting for you");
  assert.deepEqual((await ada.call("GET", "/inbox")).items, []);
});

wholeBrowserScene("if asked, the browser notifies while one is away", async (stage) => {
  const ada = await stage.signedIn("ada", "owner", { permissions: ["notifications"] });
  const grace = await stage.signedIn("grace");
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  await ada.context.addInitScript(() => {
    window.raised = [];
    window.Notification = class extends Notification {
      constructor(...given) {
        super(...given);
        window.raised.push(this);
      }
    };
  });
  let waiting = 0;
  async function mention(text) {
    await grace.post(thread, chat(`@ada ${text}`));
    await counts(ada, (waiting += 1));
  }

  await ada.visit("/settings/notifications");
  await ada.lookAway();
  await mention("before they are on");
  await ada.button("Turn on").click();
  await ada.button("Turn off").waitFor();
  assert.equal(await ada.page.evaluate(() => window.raised.length), 0);
  await ada.page.reload();
  await ada.button("Turn off").waitFor();
  await mention("while looking");
  await ada.lookAway();
  await mention("while away");

  const raised = await ada.page.evaluate(() => window.raised.map((it) => [it.title, it.body]));
  assert.deepEqual(raised, [["grace (person) mentioned you in “Launch”", "@ada while away"]]);
  await ada.page.evaluate(() => window.raised[0].dispatchEvent(new Event("click")));
  await ada.page.locator(".revealed", { hasText: "while away" }).waitFor();
});
