// A hosted bot's tool calls, folded away. The thread is told which tools were called, and what a
// sandbox or a connector was given. Only the asker's page has the other arguments, and the results.

/** @import { Entry, ToolCall } from "byline-api" */
/** @import { Series } from "../entries/renderers.js" */
import { parseJson } from "../api/json.js";
import { explain } from "../api/problem.js";
import { toolLabel, toolText } from "../connectors/tool-names.js";
import { signed } from "../entries/byline.js";
import { codeBlock } from "../markdown/highlight.js";
import { nameOf } from "../members/credit.js";
import { el, fill } from "../page/dom.js";
import { onRedaction } from "../redaction/facts.js";

/** @typedef {{tool: string, failed: boolean, isUnanswered?: boolean, arguments: unknown}} Trace */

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
  const { workspace, unanswered } = view;
  const asker = first.actingFor ?? first.authorId;
  const isAsker = asker === workspace.me.id;
  /** @type {Map<number, Trace>} By their numbers in the turn, from 1. */
  const calls = new Map();
  /** @type {ToolCall[]} */
  let details = [];
  let loading = Promise.resolve();

  const summary = el("summary");
  const list = el("ol");
  const note = el("p", { class: "hint" });
  const element = el("details", { class: "tool-calls", ontoggle: load }, summary, list, note);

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
    for (const { turnId, call } of unanswered.value) {
      const trace = turnId === first.via.id && calls.get(call);
      if (trace) {
        calls.set(call, { ...trace, failed: false, isUnanswered: true });
      }
    }
    const all = [...calls.values()];
    const failures = all.filter(({ failed }) => failed).length;
    const unknown = all.filter(({ isUnanswered }) => isUnanswered).length;
    fill(
      summary,
      all.length === 1 ? "1 tool call" : `${all.length} tool calls`,
      failures > 0 && el("span", { class: "problem" }, `, ${failures} failed`),
      unknown > 0 && el("span", { class: "unanswered" }, `, ${unknown} got no answer`),
      el(
        "span",
        { class: "hint" },
        ` · ${[...new Set(all.map(({ tool }) => toolText(tool)))].join(", ")}`,
      ),
    );
    if (!isAsker) {
      const kept = all.every((call) => call.arguments) ? "results" : "arguments and results";
      fill(note, "Only ", nameOf(workspace, asker), ` can see the ${kept}.`);
    }
    fill(list, ...[...calls].map(([number, call]) => callRow(call, details[number - 1])));
  }

  /** @param {Entry} entry */
  function add({ payload }) {
    const number = Number(payload.call);
    calls.set(number, {
      tool: String(payload.tool),
      failed: payload.ok === false,
      arguments: payload.arguments ?? calls.get(number)?.arguments,
    });
    draw();
    load();
  }

  function forgetDetails() {
    details = [];
    draw();
    load();
  }

  add(first);
  unanswered.onChange(draw, view.lifetime);
  onRedaction(workspace.stream, forgetDetails, view.lifetime);
  const row = signed(first, view, element);
  folds.set(row, add);
  return row;
}

/**
 * @param {Trace} call
 * @param {ToolCall | undefined} detail
 */
function callRow({ tool, failed, isUnanswered, arguments: shown }, detail) {
  const given = detail?.arguments ?? shown;
  return el(
    "li",
    {},
    el(
      "p",
      {},
      toolLabel(tool),
      failed && el("span", { class: "problem" }, " failed"),
      isUnanswered && el("span", { class: "unanswered" }, " got no answer"),
    ),
    given !== undefined && part("Arguments", JSON.stringify(given)),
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
