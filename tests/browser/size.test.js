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

function code(script) {
  const parsed = ts.createSourceFile("script.js", script, ts.ScriptTarget.Latest);
  return ts.createPrinter({ removeComments: true }).printFile(parsed);
}

test("all script and styles together are sent in under 200 KiB", async (t) => {
  const server = await Server.start();
  t.after(() => server.close());
  const names = (await readdir(WEB, { recursive: true })).filter((name) =>
    /\.(js|css)$/.test(name),
  );
  assert.ok(names.includes("main.js"));

  let total = 0;
  for (const name of names) {
    const { bytes, text } = await sent(`${server.url}/assets/${name}`);
    total += bytes;
    if (name.endsWith(".js")) {
      const source = await readFile(new URL(name, WEB), "utf8");
      assert.equal(code(text), code(source), `${name} is sent with other code than it has`);
    }
  }
  const measured = `${names.length} files are sent in ${(total / 1024).toFixed(1)} KiB`;
  t.diagnostic(measured);
  assert.ok(total < BUDGET, measured);
});
