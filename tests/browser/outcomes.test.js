import assert from "node:assert/strict";
import { edit, propose, writeDocument } from "./stage/documents.js";
import { install, manualRule } from "./stage/rules.js";
import { scene } from "./stage/scene.js";

scene("a proposal says what was applied, or that nothing was", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const grace = await signedIn("grace");
  const thread = await ada.call("POST", "/threads", { title: "Launch" });
  const plan = await writeDocument(ada, "Plan", "Monday\n");
  const same = await propose(grace, plan, "Friday\n");
  const second = await edit(ada, plan, "Friday\n");
  await ada.visit(`/proposals/${same.id}`);
  await ada.button("Accept").click();
  await ada.sees("Accepted by ada, but nothing was applied: version 2 already said the same");

  const amended = await propose(grace, second, "Saturday\n", { threadId: thread.id });
  await ada.call("POST", `/proposals/${amended.id}/accept`, { content: "Sunday\n" });
  for (const path of [`/proposals/${amended.id}`, `/threads/${thread.id}`]) {
    await ada.visit(path);
    await ada.sees("Accepted by ada as version 3, with edits");
    await ada.sees("Applied in version 3, with the reviewer's edits");
    assert.deepEqual(await ada.page.locator(".diff ins").allTextContents(), ["Sunday"]);
  }

  const untouched = await propose(grace, { id: plan.id, version: 3 }, "Tuesday\n");
  await ada.visit(`/proposals/${untouched.id}/edit`);
  await ada.button("Accept with edits").click();
  await ada.sees("Accepted by ada as version 4");

  await ada.visit(`/documents/${plan.id}/history/1`);
  await ada.button("Restore this version").click();
  await ada.sees("Version 5 ·");
  await ada.link("History").click();
  await ada.row("Version 5").getByText("restored from version 1").waitFor();
});

scene("what a removed member leaves is in nobody's name, or falls to admins", async (stage) => {
  const ada = await stage.signedIn("ada");
  const grace = await stage.signedIn("grace");
  const plan = await writeDocument(ada, "Plan", "Monday\n");
  await ada.call("PATCH", `/artifacts/${plan.id}`, { reviewerIds: [grace.id] });
  const thread = await ada.startThread("Launch");
  const { id } = await propose(grace, plan, "Friday\n", { threadId: thread.id });
  await install(
    ada,
    manualRule("gate", "", 'do = "approval"\napprovers = ["grace"]\ntext = "Go?"'),
  );
  await ada.call("POST", "/rules/gate/runs", { threadId: thread.id });
  await ada.sees("Waits for grace");
  const reader = await ada.otherTab();
  await reader.visit(`/documents/${plan.id}`);
  await reader.sees("Reviewers: grace");

  await ada.call("DELETE", `/members/${grace.id}`);
  await reader.sees("so the admins who can edit it do");
  await ada.entry("Go?").getByText("Waits for any admin who can post here").waitFor();
  await ada.button("Approve").waitFor();
  await ada
    .entry("Proposed a change")
    .getByText("Withdrawn, since its author was removed")
    .waitFor();
  const fact = ada.page.locator(".fact", { hasText: "was withdrawn" });
  assert.match(
    await fact.textContent(),
    /^A proposal for Plan was withdrawn, since its author was/,
  );
  await ada.visit(`/proposals/${id}`);
  await ada.sees("Withdrawn, since its author was removed");
});
