/** @import { InboxItem, InboxKind } from "byline-api" */
import { paths } from "../page/router.js";

/** @type {Record<InboxKind, string>} */
const PHRASES = {
  mention: "mentioned you in",
  proposal: "proposed a change to",
  approval: "asks for your approval in",
  call: "waits for you to approve a call in",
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
export function pathOf({ id, threadId, proposalId, runId, ruleRunId }) {
  if (proposalId) {
    return paths.proposal(proposalId);
  }
  if (ruleRunId) {
    return paths.ruleRun(ruleRunId);
  }
  if (!threadId) {
    return paths.inbox;
  }
  return runId ? paths.thread(threadId) : paths.entry(threadId, id);
}

/** @param {InboxItem} item */
export function mayDismiss({ kind }) {
  return kind === "mention" || kind === "failed_run";
}
