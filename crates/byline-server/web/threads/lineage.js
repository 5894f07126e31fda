// Threads within threads: a run's thread lies in the one that started it.

/** @import { Thread } from "byline-api" */
/** @import { Directory } from "../api/directory.js" */

/**
 * Newest first. A run's thread is reached from its parent.
 * @param {Thread[]} threads
 */
export function topLevel(threads) {
  return threads
    .filter((thread) => !thread.runId)
    .sort((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt));
}

/**
 * The id of the top-level thread whose grants open this one, if the tab knows it.
 * @param {Directory<Thread>} threads
 * @param {string} id
 * @returns {string | undefined}
 */
export function rootOf(threads, id) {
  const thread = threads.get(id);
  return thread?.parentThreadId ? rootOf(threads, thread.parentThreadId) : thread?.id;
}

/**
 * Whether a grant on this thing may change who can open a thread.
 * @param {Directory<Thread>} threads
 * @param {string | null | undefined} resourceId
 * @param {string} threadId
 */
export function mayGovern(threads, resourceId, threadId) {
  const root = rootOf(threads, threadId);
  return root ? root === resourceId : Boolean(resourceId?.startsWith("thr_"));
}
