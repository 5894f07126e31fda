// What can be redacted, each with what goes.

/** @import { Entry } from "byline-api" */
/** @import { Redactable } from "./dialog.js" */

const IN_DOCUMENT =
  "The text becomes “[redacted]” in every version of the document, in every proposal for it, and " +
  "in Byline's other copies. The rest stays readable.";

/** @type {(id: string) => Redactable} */
export function documentText(id) {
  const title = "Redact text from this document";
  return { title, goes: IN_DOCUMENT, paths: [`/artifacts/${id}`], byText: true };
}

/** @type {(id: string) => Redactable} */
export function proposalText(id) {
  const title = "Redact text from this proposal";
  const goes = `${IN_DOCUMENT} It goes from a rationale too.`;
  return { title, goes, paths: [`/proposals/${id}`], byText: true };
}

/** @type {(id: string) => Redactable} */
export function ruleRunData(id) {
  return {
    title: "Redact this run's inputs and outputs",
    goes:
      "Its inputs, and each step's output and error, are erased. If it has not ended, it is " +
      "cancelled. What it wrote in threads and documents is redacted there.",
    paths: [`/rule-runs/${id}`],
  };
}

/** @type {(id: string) => Redactable} */
function runTask(id) {
  return {
    title: "Redact this run's task",
    goes:
      "Its task or command is erased, with the output, the report and the title if they repeat " +
      "it. So are its files and its patch, and its follow-ups' patches, so download what you " +
      "need first. All that is at work in its thread is stopped.",
    paths: [`/runs/${id}`],
  };
}

/** @type {(id: string) => Redactable} */
function turnCalls(id) {
  return {
    title: "Redact these tool calls",
    goes:
      "The arguments and results of all the calls in this turn are erased, also those that you " +
      "cannot read. If the bot is still answering, it is stopped.",
    paths: [`/turns/${id}`],
  };
}

/**
 * What redacting a row of a thread means, if it holds anyone's words.
 * @param {Entry} first
 * @param {Entry[]} [row] A run's output is many entries, which the reader sees as one.
 * @returns {Redactable | undefined}
 */
export function rowWords(first, row = [first]) {
  const { payload, via } = first;
  /** @type {(what: string, goes: string) => Redactable} */
  const entries = (what, goes) => {
    return { title: `Redact ${what}`, goes, paths: row.map(({ id }) => `/entries/${id}`) };
  };
  const { type } = payload;
  if (type === "signal.thread.child_started") {
    return runTask(String(payload.runId));
  }
  if (type === "signal.thread.coding_session_started" && via.kind === "run") {
    return runTask(via.id);
  }
  if (type.startsWith("pi.tool_") && via.kind === "runtime") {
    return turnCalls(via.id);
  }
  if (type === "signal.approval.requested") {
    const goes = "Its text is erased for everyone. If it still waits, it can only be rejected.";
    return entries("this approval's text", goes);
  }
  if (type === "signal.approval.amended") {
    const goes = "It is erased for everyone. An approval that waits with these words can only be";
    return entries("this edit", `${goes} rejected.`);
  }
  if (type === "chat" && payload.handover) {
    const goes = "It is erased for everyone, with the run's last message, which it copies.";
    return entries("this report", `${goes} The run's other output stays in its thread.`);
  }
  if (/^(chat$|pi\.|signal\.(call\.waiting|thread\.(pi_failed|coding_session)))/.test(type)) {
    const goes = "Its words and files are erased for everyone, with Byline's copies of them.";
    return entries("this entry", `${goes} Its byline stays.`);
  }
  return undefined;
}
