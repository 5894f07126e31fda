// Generates the types that the pages import as "byline-api", from the OpenAPI snapshot.
// They live here because the binary embeds and serves every file of the pages' own folder.

import { readFile, writeFile } from "node:fs/promises";
import openapiTS, { astToString } from "openapi-typescript";
import { format } from "prettier";
import style from "./prettier.config.js";

const SNAPSHOT = new URL(
  "../../crates/byline/tests/suite/snapshots/suite__entries__openapi.snap",
  import.meta.url,
);
const WORKSPACE = "/api/v1/workspaces/{slug}";
const HEADER = "// Generated from the OpenAPI document by `npm run api-types`. Do not edit.\n\n";

export const DECLARATIONS = new URL("api-types.d.ts", import.meta.url);

/** The schema of an object that maps "GET /threads/{id}" and its like to the JSON answer. */
function answers(paths) {
  const properties = {};
  for (const [path, operations] of Object.entries(paths)) {
    for (const [method, { responses }] of Object.entries(operations)) {
      const json = Object.values(responses).find(({ content }) => content?.["application/json"]);
      if (json) {
        const route = `${method.toUpperCase()} ${path.replace(WORKSPACE, "")}`;
        properties[route] = json.content["application/json"].schema;
      }
    }
  }
  return { type: "object", properties, required: Object.keys(properties) };
}

export async function generate() {
  const snapshot = await readFile(SNAPSHOT, "utf8");
  // The document follows insta's front matter.
  const { openapi, info, paths, components } = JSON.parse(snapshot.slice(snapshot.indexOf("\n{")));
  // The generator's own types for the paths would be most of the file, and the pages use none.
  const schemas = { ...components.schemas, Answers: answers(paths) };
  const types = await openapiTS(
    { openapi, info, components: { schemas } },
    { rootTypes: true, rootTypesNoSchemaPrefix: true },
  );
  return format(HEADER + astToString(types), { ...style, parser: "typescript" });
}

if (process.argv[1] === import.meta.filename) {
  await writeFile(DECLARATIONS, await generate());
}
