import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile, readdir } from "node:fs/promises";
import { get } from "node:http";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { gunzipSync } from "node:zlib";
import ts from "typescript";
import { Server } from "./stage/server.js";

const WEB = new URL("../../crates/byline-server/web/", import.meta.url);
const BUDGET = 200 * 1024;

/** The body as it crosses the wire, which `fetch` would unpack. */
async function sent(url) {
  const [response] = await once(get(url, { headers: { "Accept-Encoding": "gzip" } }), "response");
  assert.equal(response.statusCode, 200, url);
  const body = await buffer(response);
  const isPacked = response.headers["content-encoding"] === "gzip";
  return { bytes: body.length, text: String(isPacked ? gunzipSync(body) : body) };
}

/** A script's statements, without comments and without what joins it to others. */
function statements(script) {
  const parsed = ts.createSourceFile("script.js", script, ts.ScriptTarget.Latest);
  const printer = ts.createPrinter({ removeComments: true });
  return parsed.statements
    .filter((statement) => !ts.isImportDeclaration(statement))
    .map((statement) => printer.printNode(ts.EmitHint.Unspecified, statement, parsed))
    .map((text) => text.replace(/^export /, ""))
    .filter((text) => !/^const .* = \$\d+;$/s.test(text));
}

test("all script and styles together are sent in under 200 KiB", async (t) => {
  const server = await Server.start();
  t.after(() => server.close());
  const names = (await readdir(WEB)).filter((name) => /\.(js|css)$/.test(name));
  const files = await Promise.all(names.map((name) => sent(`${server.url}/assets/${name}`)));

  const all = files.map(({ text }) => text).join("");
  const modules = [...all.matchAll(/^\/\/ (\S+)\n.*\n([^]*?)^return \{.*\n\}\)\(\);$/gm)];
  for (const [, name, body] of modules) {
    const source = await readFile(new URL(name, WEB), "utf8");
    assert.deepEqual(statements(body), statements(source), `${name} is sent with other code`);
  }
  const scripts = (await readdir(WEB, { recursive: true })).filter((name) => name.endsWith(".js"));
  const unsent = scripts.filter((name) => !modules.some((module) => module[1] === name));
  assert.deepEqual(unsent, ["api/answers.js"], "only types may be left out");

  const total = files.reduce((sum, { bytes }) => sum + bytes, 0);
  const measured = `${modules.length} modules and the styles are ${(total / 1024).toFixed(1)} KiB`;
  t.diagnostic(measured);
  assert.ok(total < BUDGET, measured);
});
