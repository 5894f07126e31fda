/** @import { Workspace } from "../workspace/workspace.js" */
import { explain } from "../api/problem.js";
import { el } from "../page/dom.js";
import { openDialog } from "../page/dialog.js";
import { forget } from "../page/memory.js";
import { announceSessionChange } from "./tabs.js";

/**
 * @param {Workspace} workspace
 * @param {() => void} onSignedOut
 */
export async function signOut({ api, me }, onSignedOut) {
  try {
    await api.delete("/session");
  } catch (error) {
    openDialog("You are still signed in", el("p", { class: "problem" }, explain(error)));
    return;
  }
  // Drafts are not left for the next person at this browser.
  forget(me.id);
  announceSessionChange();
  onSignedOut();
}
