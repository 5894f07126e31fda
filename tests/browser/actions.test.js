import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { ACTIONS } from "../../crates/byline-server/web/settings/access/actions.js";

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
