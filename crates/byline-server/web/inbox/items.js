/** @import { InboxItem, InboxKind } from "byline-api" */
import { paths } from "../page/router.js";

/** @type {Record<InboxKind, string>} */
const PHRASES = {
  mention: "mentioned you in",
  direct: "sent you",
  reply: "replied to you in",
  message: "wrote in",
  finished: "reports the end of",
  failed_turn: "reports that a bot could not answer in",
  proposal: "proposed a change to",
  approval: "asks for your approval in",
  call: "waits for you to approve a call in",
  unknown_call: "got no answer to a call in",
  failed_run: "reports a failed run of",
};

/**
 * The words between an item's author and its title.
 * @param {InboxItem} item
 */
export function phraseOf({ kind }) {
  return PHRASES[kind] ?? "has something for you in";
}

/** @param {InboxItem} item */
export function subjectOf({ kind, title }) {
  return kind === "direct" ? "a direct message" : title;
}

/** @param {InboxItem} item */
export function pathOf({ id, messageId, threadId, proposalId, runId, ruleRunId }) {
  if (proposalId) {
    return paths.proposal(proposalId);
  }
  if (ruleRunId) {
    return paths.ruleRun(ruleRunId);
  }
  if (!threadId) {
    return paths.inbox;
  }
  return runId ? paths.thread(threadId) : paths.entry(threadId, messageId ?? id);
}

/** @param {InboxItem} item */
export function mayDismiss({ kind }) {
  return !["proposal", "approval", "call"].includes(kind);
}

/**
 * Whether an item is among those that a thread's mark counts.
 * @param {InboxItem} item
 */
export function isAddressed({ kind }) {
  return ["mention", "reply", "direct"].includes(kind);
}
