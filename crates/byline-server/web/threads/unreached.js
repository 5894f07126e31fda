/** @import { ThreadView } from "./page.js" */
import { ignoreProblem } from "../api/problem.js";
import { names } from "../members/audience.js";
import { iconButton } from "../page/controls.js";
import { el, fill } from "../page/dom.js";

const PAUSE = 500;

/**
 * Warns a writer of those whom they mention, and who cannot read the thread. The warning outlasts
 * the sending, which may come first.
 * @param {ThreadView} view
 */
export function unreachedWarning({ workspace, thread, access, lifetime }) {
  const element = el("div", { class: "unreached", role: "status" });
  let [asked, timer] = ["", 0];

  async function check() {
    const text = asked;
    const path = /** @type {const} */ (`/threads/${thread.id}/mention-check`);
    const asking = /[@＠]/.test(text) && workspace.api.postWithoutRetry(path, { text });
    const ids = (asking && (await asking.catch(ignoreProblem))?.unreachedIds) || [];
    if (text === asked) {
      const told = el(
        "p",
        {},
        ...names(workspace, ids),
        " cannot read this, and will not be told.",
      );
      const dismiss = iconButton("close", "Dismiss the warning", () => fill(element));
      fill(element, ...(ids.length > 0 ? [told, dismiss] : []));
    }
  }

  /** @param {string} text What is being written. */
  function follow(text) {
    asked = text;
    clearTimeout(timer);
    timer = setTimeout(() => lifetime.aborted || check(), PAUSE);
  }

  access.grants.onChange(() => element.firstChild && check(), lifetime);
  return { element, follow };
}
