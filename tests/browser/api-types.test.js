import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { DECLARATIONS, generate } from "./api-types.js";

test("the pages' API types are those of the OpenAPI document", async () => {
  const isCurrent = (await readFile(DECLARATIONS, "utf8")) === (await generate());
  assert.ok(isCurrent, "api-types.d.ts is stale; run `npm run api-types --prefix tests/browser`");
});
