// Transcript looks like a run's output only when it came with that run's token. Its fields are
// free-form, so nothing here counts on their types.

/** @import { Entry } from "byline-api" */
/** @import { Child } from "../page/dom.js" */
/** @import { ThreadView } from "../threads/page.js" */
/** @import { Renderer, Series } from "./renderers.js" */
import { el, words } from "../page/dom.js";
import { signed } from "./byline.js";
import { plainText } from "./chat.js";
import { fact, unknown } from "./facts.js";
import { entryProse } from "./markdown.js";
import { isByHand } from "./stamp.js";

// eslint-disable-next-line no-control-regex -- a terminal's codes start with the escape character
const TERMINAL_CODES = /\u001b\[[0-?]*[ -/]*[@-~]/g;

/** What each class of failure means. */
const FAILURES = new Map([
  ["auth", "a key or a password was refused"],
  ["quota", "a budget or a quota ran out"],
  ["network", "a server could not be reached"],
  ["timeout", "it ran out of time"],
  ["setup", "the sandbox could not be set up"],
  ["exit", "the agent ended with an error"],
]);

/** @param {unknown} value */
export function asText(value) {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

/**
 * @param {Entry} entry
 * @param {ThreadView} view
 * @param {string} label
 * @param {Child[]} content
 */
function block(entry, view, label, ...content) {
  const look = entry.via.kind === "run" ? "run-output" : isByHand(entry) ? "by-hand" : "";
  const caption = el("p", { class: "caption" }, isByHand(entry) ? entry.payload.type : label);
  return signed(entry, view, el("div", { class: `box transcript ${look}` }, caption, ...content));
}

/** @param {Entry} entry */
function piece({ payload }) {
  const text = asText(payload.text).replace(TERMINAL_CODES, "");
  return el("span", { class: payload.stream === "stderr" ? "stderr" : undefined }, text);
}

/** @type {Renderer} */
export function output(entry, view) {
  return block(entry, view, "Output", el("pre", { class: "text" }, piece(entry)));
}

/**
 * Output is cut into entries anywhere, even within a line, so a run's pieces join up again.
 * @type {Series}
 */
export const runOutput = {
  includes: ({ payload, via }) => payload.type === "pi.output" && via.kind === "run",
  start: output,
  extend: (row, entry) => row.querySelector("pre")?.append(piece(entry)),
};

/** @type {Renderer} */
export function assistant(entry, view) {
  if (entry.via.kind === "runtime") {
    return signed(entry, view, el("div", { class: "box" }, entryProse(view, entry)));
  }
  const text = asText(entry.payload.text).replace(TERMINAL_CODES, "");
  return text ? block(entry, view, "Message", plainText(text)) : unknown(entry, view);
}

/** @type {Renderer} */
export function command(entry, view) {
  const { command, task, environment, ref } = entry.payload;
  const line = Array.isArray(command) ? command.map(shellWord).join(" ") : asText(command ?? "");
  const place = [environment && `in ${asText(environment)}`, ref && `from ${asText(ref)}`];
  const label = [task ? "Task" : "Command", ...place].filter(Boolean).join(", ");
  const shown = el("pre", { class: "text" }, line);
  if (task) {
    // An agent's command may be a whole script, and is the same for every task.
    const fold = el("details", {}, el("summary", { class: "caption" }, "Command"), shown);
    return block(entry, view, label, plainText(asText(task)), line && fold);
  }
  return line ? block(entry, view, label, shown) : fact(entry, view, "started a coding session");
}

/** @param {unknown} value */
function shellWord(value) {
  const word = asText(value);
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** @type {Renderer} */
export function failure(entry, view) {
  const cause = asText(entry.payload.message) || "No cause was given.";
  const meaning = FAILURES.get(asText(entry.payload.class));
  const label = meaning ? `Failure: ${meaning}` : "Failure";
  return block(entry, view, label, el("pre", { class: "text stderr" }, cause));
}

/** @type {Renderer} */
export function status(entry, view) {
  return fact(entry, view, "gave the status ", words(asText(entry.payload.status), "quoted"));
}

/** @type {Renderer} */
export function other(entry, view) {
  const { text, type } = entry.payload;
  return typeof text === "string" && text
    ? block(entry, view, type, el("pre", { class: "text" }, text))
    : unknown(entry, view);
}
