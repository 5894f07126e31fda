/** @import { Workspace } from "./workspace.js" */
import { ignoreProblem } from "../api/problem.js";

/**
 * Someone who loses a thread is not sent the entry that says so, and what they read in another tab
 * or on another device is not in the log. So a tab asks when they return to it.
 * @param {Workspace} workspace
 */
export function catchUpOnReturn({ api, recent, inbox, lockout }) {
  let underWay = 0;

  /** @param {Event} event */
  async function catchUp({ type }) {
    const wasHidden = type === "visibilitychange";
    // A tab that is shown again is also focused.
    if (document.hidden || (!wasHidden && underWay > 0)) {
      return;
    }
    underWay += Number(wasHidden);
    const threads = recent.catchUp(wasHidden).catch(ignoreProblem);
    await Promise.all([threads, inbox.refresh(), lockout.check()]);
    underWay -= Number(wasHidden);
  }

  document.addEventListener("visibilitychange", catchUp, { signal: api.lifetime });
  addEventListener("focus", catchUp, { signal: api.lifetime });
}
