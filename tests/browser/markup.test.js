import { assertShownAsText, markup } from "./stage/checks.js";
import { propose, writeDocument } from "./stage/documents.js";
import { chat, scene } from "./stage/scene.js";
import { ScriptedModel } from "./stage/scripted-model.js";

scene("markup in any field of a thread stays text", async (stage) => {
  const ada = await stage.signedIn("ada");
  const model = await ScriptedModel.behindBot(stage, ada, "scribe");
  const thread = await ada.startThread(markup("title"));
  const attribution = { name: markup("name"), source: markup("source"), ts: markup("ts") };
  const { items } = await ada.post(thread, [
    chat(markup("message"), { attribution }),
    chat(`\`\`\`${markup("language")}\n${markup("code")}\n\`\`\``),
    chat("To be redacted"),
  ]);
  await ada.post(thread, chat("A reply", { replyTo: items[0].id }));
  await ada.call("POST", `/entries/${items[2].id}/redact`, { reason: markup("redaction") });
  const feedback = { resourceId: items[0].id, rating: "up", comment: markup("comment") };
  await ada.call("POST", "/feedback", feedback);

  await ada.say("@scribe look");
  (await model.asked()).callTool("search", { query: markup("argument") });
  (await model.asked()).write(markup("draft"));
  await ada.page.getByText("1 tool call").click();
  await assertShownAsText(ada, "title", "message", "name", "source", "ts", "code", "redaction");
  await assertShownAsText(ada, "argument", "draft");
  await ada.button("1 found this helpful").click();
  await assertShownAsText(ada, "comment");
});

scene("markup in any field of a document or a proposal stays text", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  const thread = await ada.startThread("Launch");
  const shown = { threadId: thread.id };
  const plan = await writeDocument(ada, markup("name"), markup("content"), shown);
  const data = await writeDocument(ada, "Data", { key: markup("value") }, { kind: "data" });
  const rationale = markup("rationale");
  const { id } = await propose(grace, plan, markup("proposed"), { rationale, ...shown });
  await assertShownAsText(ada, "name", "content", "rationale", "proposed");

  const pages = {
    "/documents": ["name"],
    [`/documents/${plan.id}`]: ["name", "content", "rationale"],
    [`/documents/${plan.id}/edit`]: ["content"],
    [`/documents/${plan.id}/history`]: ["content"],
    [`/documents/${plan.id}/blame`]: ["content"],
    [`/documents/${data.id}`]: ["value"],
    "/search?q=content": ["name", "content"],
    [`/proposals/${id}`]: ["name", "rationale", "proposed"],
  };
  for (const [path, fields] of Object.entries(pages)) {
    await ada.visit(path);
    await assertShownAsText(ada, ...fields);
  }
  await ada.call("POST", `/proposals/${id}/reject`, { reason: markup("reason") });
  await ada.page.keyboard.press("Control+k");
  await ada.field("Command").fill(markup("query"));
  await assertShownAsText(ada, "reason", "query");
});
