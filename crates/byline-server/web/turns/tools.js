// A hosted bot's tool calls, folded away. The thread is told only which tools were called. The
// arguments and results may hold what only the asker can read, so only the asker's page has them.

/** @import { Entry, ToolCall } from "byline-api" */
/** @import { Series } from "../entries/renderers.js" */
import { parseJson } from "../api/json.js";
import { explain } from "../api/problem.js";
import { signed } from "../entries/byline.js";
import { codeBlock } from "../markdown/highlight.js";
import { nameOf } from "../members/credit.js";
import { el, fill } from "../page/dom.js";

/** @type {WeakMap<HTMLElement, (entry: Entry) => void>} */
const folds = new WeakMap();

/** @type {Series} */
export const toolCalls = {
  includes: ({ payload, via }) => {
    return via.kind === "runtime" && ["pi.tool_call", "pi.tool_result"].includes(payload.type);
  },
  start: fold,
  extend: (row, entry) => folds.get(row)?.(entry),
};

/** @type {Series["start"]} */
function fold(first, view) {
  const { workspace } = view;
  const asker = first.actingFor ?? first.authorId;
  const isAsker = asker === workspace.me.id;
  /** @type {Map<number, {tool: string, failed: boolean}>} By their numbers in the turn, from 1. */
  const calls = new Map();
  /** @type {ToolCall[]} */
  let details = [];
  let loading = Promise.resolve();

  const summary = el("summary");
  const list = el("ol");
  const note = el("p", { class: "hint" });
  const element = el("details", { class: "tool-calls", ontoggle: load }, summary, list, note);
  if (!isAsker) {
    fill(note, "Only ", nameOf(workspace, asker), " can see the arguments and results.");
  }

  function load() {
    if (isAsker && element.open) {
      loading = loading.then(read).catch((error) => fill(note, explain(error)));
    }
  }

  async function read() {
    const page = await workspace.api.get(`/turns/${first.via.id}/calls`);
    details = page.items;
    draw();
  }

  function draw() {
    const all = [...calls.values()];
    const failures = all.filter(({ failed }) => failed).length;
    fill(
      summary,
      all.length === 1 ? "1 tool call" : `${all.length} tool calls`,
      failures > 0 && el("span", { class: "problem" }, `, ${failures} failed`),
      el("span", { class: "hint" }, ` · ${[...new Set(all.map(({ tool }) => tool))].join(", ")}`),
    );
    fill(list, ...[...calls].map(([number, call]) => callRow(call, details[number - 1])));
  }

  /** @param {Entry} entry */
  function add({ payload }) {
    calls.set(Number(payload.call), { tool: String(payload.tool), failed: payload.ok === false });
    draw();
    load();
  }

  add(first);
  const row = signed(first, view, element);
  folds.set(row, add);
  return row;
}

/**
 * @param {{tool: string, failed: boolean}} call
 * @param {ToolCall | undefined} detail
 */
function callRow({ tool, failed }, detail) {
  return el(
    "li",
    {},
    el("p", {}, el("code", {}, tool), failed && el("span", { class: "problem" }, " failed")),
    detail && part("Arguments", JSON.stringify(detail.arguments)),
    detail?.result && part("Result", detail.result),
  );
}

/**
 * @param {string} caption
 * @param {string} json
 */
function part(caption, json) {
  let text = json;
  try {
    text = JSON.stringify(parseJson(json), null, 2);
  } catch {
    // A result that was cut short is shown as it is.
  }
  return el("div", {}, el("p", { class: "caption" }, caption), codeBlock(text, "json"));
}
