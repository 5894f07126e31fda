import { runScript } from "./stage/agents.js";
import { SCREENS, assertFits } from "./stage/checks.js";
import { edit, propose, writeDocument } from "./stage/documents.js";
import { chat, scene } from "./stage/scene.js";

const MARKDOWN = [
  "# Heading",
  "A [link](https://example.com) for @ada and @grace, with `code`.",
  `| Wide | Table |\n|-|-|\n| ${"cell".repeat(40)} | 1 |`,
  "```js\nconst answer = ['forty', 2]; // " + "long ".repeat(40) + "\n```",
  "> Due on Monday",
].join("\n\n");

async function checkPage(person, landmark) {
  await landmark.waitFor();
  await person.assertAccessible();
  await assertFits(person);
}

for (const [screen, viewport] of Object.entries(SCREENS)) {
  scene(`every page fits a ${screen}, and axe finds nothing serious`, async (stage) => {
    const { server } = stage;
    const ada = await stage.visitor("ada", { viewport });
    ada.expectFailedRequests(401);

    const check = (landmark) => checkPage(ada, landmark);

    async function checkDialog(opener) {
      await ada.button(opener).click();
      await check(ada.page.getByRole("dialog"));
      await ada.page.keyboard.press("Escape");
    }

    await ada.page.goto(server.url);
    await check(ada.button("Sign in"));
    await ada.page.goto(server.ownerLink);
    await check(ada.button("Join"));
    await ada.join(server.ownerLink);
    await ada.visit("");
    await check(ada.button("New channel"));
    await checkDialog("Theme");
    await checkDialog("New channel");
    await checkDialog("Invite people");

    const thread = await ada.startThread("A long title ".repeat(15), { private: true });
    await check(ada.page.getByText("Nothing here yet"));
    await checkDialog("Private to 1 member");
    await ada.post(thread, [
      chat("unbroken".repeat(40)),
      chat("Imported", { attribution: { name: "Grace Hopper", source: "slack" } }),
      { type: "pi.output", stream: "stderr", text: "By hand" },
      { type: "pi.unheard_of" },
    ]);
    await runScript(server, ada.key, thread, "Build", "echo out; echo err >&2; exit 1").exitCode;
    await check(ada.entry("Report from the run"));
    await ada.page.getByRole("link", { name: "Build" }).first().click();
    await check(ada.entry("Failure"));
  });

  scene(`documents and search fit a ${screen}, and axe finds nothing serious`, async (stage) => {
    const ada = await stage.signedIn("ada", "owner", { viewport });
    const grace = await stage.signedIn("grace");
    const thread = await ada.call("POST", "/threads", { title: "Launch" });
    const plan = await writeDocument(ada, "A long name ".repeat(10), MARKDOWN);
    const { items } = await grace.post(thread, chat(MARKDOWN));
    await ada.post(thread, chat("Agreed", { replyTo: items[0].id }));
    const more = { threadId: thread.id, rationale: "More time" };
    const { id } = await propose(grace, plan, MARKDOWN.replace("Monday", "Friday"), more);
    await edit(ada, plan, MARKDOWN.replace("Monday", "Sunday"));

    const landmarks = {
      "/documents": "Waiting for review",
      [`/documents/${plan.id}`]: "Due on Sunday",
      [`/documents/${plan.id}/edit`]: "Propose instead",
      [`/documents/${plan.id}/history`]: "Changes in version 2",
      [`/documents/${plan.id}/blame`]: "Due on Sunday",
      [`/proposals/${id}`]: "Edit first",
      [`/proposals/${id}/resolve`]: "Keep both",
      "/search?q=agreed": "Agreed",
      [`/threads/${thread.id}/${items[0].id}`]: "Edit first",
    };
    for (const [path, text] of Object.entries(landmarks)) {
      await ada.visit(path);
      await checkPage(ada, ada.page.getByText(text));
    }
    await ada.field("Message").fill("@");
    await checkPage(ada, ada.page.getByRole("option", { name: "grace" }));
    await ada.page.keyboard.press("Control+k");
    await checkPage(ada, ada.field("Command"));
  });
}
