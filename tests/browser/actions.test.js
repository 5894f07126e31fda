import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { ACTIONS, SORTS } from "../../crates/byline-server/web/settings/access/actions.js";

const SCHEMA = new URL("../../crates/byline-access/policy/byline.cedarschema", import.meta.url);

test("the settings offer every action that the policy has", () => {
  const lists = readFileSync(SCHEMA, "utf8").matchAll(
    /^action ([\w,\s]+?)(?: in \[.*\])? appliesTo/gm,
  );
  const declared = [...lists].flatMap(([, names]) => names.split(/,\s+/));
  assert.deepEqual(
    ACTIONS.map(([name]) => name),
    declared.sort(),
  );
});

test("a question offers the sorts of thing that its action is done to", () => {
  const entities = {
    member: "Principal",
    group: "Principal",
    document: "Artifact",
    proposal: "Artifact",
    destination: "Workspace",
  };
  const declarations = readFileSync(SCHEMA, "utf8").matchAll(
    /^action ([\w,\s]+?)(?: in \[.*\])? appliesTo \{\s.*resource: \[?([\w, ]+?)\]?, context/gm,
  );
  const unchecked = new Set(SORTS.keys());
  for (const [, actions, resources] of declarations) {
    // Naming nothing asks about the workspace.
    const declared = resources.split(", ").filter((entity) => entity !== "Workspace");
    for (const action of actions.split(/,\s+/)) {
      const offered = new Set(SORTS.get(action).map((sort) => entities[sort] ?? "Thread"));
      offered.delete("Workspace");
      assert.deepEqual([...offered], declared, action);
      unchecked.delete(action);
    }
  }
  assert.deepEqual([...unchecked], []);
});
