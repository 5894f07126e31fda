/** @import { Workspace } from "../workspace/workspace.js" */
import { Api } from "../api/client.js";
import { Problem, explain } from "../api/problem.js";
import { clearShelf } from "../attachments/shelf.js";
import { forgetChosenFiles } from "../attachments/tray.js";
import { el } from "../page/dom.js";
import { openDialog } from "../page/dialog.js";
import { announceSessionChange } from "./tabs.js";

/**
 * @param {Workspace} workspace
 * @param {() => void} onSignedOut
 */
export async function signOut({ api, memory }, onSignedOut) {
  try {
    // A 401 must come back here, since it is what a repeat gets after a lost answer.
    await new Api(api.lifetime).delete("/session");
  } catch (error) {
    if (!(error instanceof Problem && error.status === 401)) {
      openDialog("You may still be signed in", el("p", { class: "problem" }, explain(error)));
      return;
    }
  }
  // Drafts are not left for the next person at this browser.
  memory.clear();
  forgetChosenFiles();
  await clearShelf(() => []);
  announceSessionChange();
  onSignedOut();
}
