// Threads within threads: a run's thread lies in the one that started it, and a side thread in the
// one that has its message.

/** @import { Thread } from "byline-api" */
/** @import { Directory } from "../api/directory.js" */

/** @param {Thread} thread */
export function isChannel({ parentThreadId, memberIds, runId }) {
  return !parentThreadId && !memberIds && !runId;
}

/**
 * A thread and those that it lies in, as far as the tab knows them.
 * @param {Directory<Thread>} threads
 * @param {string | null | undefined} id
 * @returns {Thread[]}
 */
export function lineOf(threads, id) {
  const thread = threads.get(id ?? "");
  return thread ? [thread, ...lineOf(threads, thread.parentThreadId)] : [];
}

/**
 * Whether a grant on this thing may change who can open a thread.
 * @param {Directory<Thread>} threads
 * @param {string | null | undefined} resourceId
 * @param {string} threadId
 */
export function mayGovern(threads, resourceId, threadId) {
  const top = lineOf(threads, threadId).at(-1);
  const isKnown = top && !top.parentThreadId;
  return isKnown ? top.id === resourceId : Boolean(resourceId?.startsWith("thr_"));
}
