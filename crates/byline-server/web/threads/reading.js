/** @import { ThreadView } from "./page.js" */
import { ignoreProblem } from "../api/problem.js";

const PAUSE = 300;

/**
 * Marks a thread as read as far as its reader has come, while they are looking at it.
 * @param {ThreadView} view
 * @param {() => number} lastInSight The seq of the lowest entry on the screen.
 * @returns {() => void} To be called when that may have changed.
 */
export function markAsRead({ workspace: { marks, inbox }, thread, lifetime }, lastInSight) {
  let isBusy = false;

  async function mark() {
    const { readSeq } = marks.of(thread.id);
    const seq = marks.hasNews(thread.id) ? lastInSight() : 0;
    if (seq > readSeq) {
      await marks.change(thread.id, { readSeq: seq });
      await inbox.recheckMentionsIn(thread.id);
      return true;
    }
    return false;
  }

  async function check() {
    if (isBusy) {
      return;
    }
    isBusy = true;
    do {
      await new Promise((resolve) => setTimeout(resolve, PAUSE));
    } while (!lifetime.aborted && document.hasFocus() && (await mark().catch(ignoreProblem)));
    isBusy = false;
  }

  addEventListener("focus", check, { signal: lifetime });
  marks.changes.listen(check, lifetime);
  return check;
}
