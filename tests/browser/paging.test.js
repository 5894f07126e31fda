import assert from "node:assert/strict";
import { assertSound } from "./stage/checks.js";
import { edit, writeDocument } from "./stage/documents.js";
import { install, manualRule } from "./stage/rules.js";
import { scene } from "./stage/scene.js";

/** Presses a button for as long as the list goes on. */
async function showAll(person, name, rows) {
  await rows.first().waitFor();
  while (await person.button(name).isVisible()) {
    const shown = await rows.count();
    await person.button(name).click();
    await rows.nth(shown).waitFor();
  }
}

scene("a document's history reaches every version, from either end", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  const { id } = await writeDocument(ada, "Plan", "1\n");
  for (let version = 1; version < 120; version += 1) {
    await edit(ada, { id, version }, `${version + 1}\n`);
  }
  const all = Array.from({ length: 120 }, (_, index) => `Version ${120 - index} `);
  for (const [path, name] of [
    ["/history", "Show older"],
    ["/history/1", "Show newer"],
  ]) {
    await ada.visit(`/documents/${id}${path}`);
    const rows = ada.page.getByRole("list", { name: "Versions" }).locator("strong");
    await showAll(ada, name, rows);
    assert.deepEqual(await rows.allTextContents(), all);
  }
  await edit(ada, { id, version: 120 }, "121\n");
  await ada.page.getByRole("link", { name: "Version 121" }).waitFor();
  await assertSound(ada);
});

scene("a rule's page reaches every run", async ({ signedIn }) => {
  const ada = await signedIn("ada");
  await install(ada, manualRule("nap", "", 'do = "sleep"\nfor = "1h"'));
  for (let run = 0; run < 25; run += 1) {
    await ada.call("POST", "/rules/nap/runs", {});
  }
  await ada.visit("/rules/nap");
  const rows = ada.row("By hand");
  await showAll(ada, "Show older", rows);
  assert.equal(await rows.count(), 25);
  await assertSound(ada);
});
