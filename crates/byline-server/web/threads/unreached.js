/** @import { ThreadView } from "./page.js" */
import { ignoreProblem } from "../api/problem.js";
import { names } from "../members/audience.js";
import { iconButton } from "../page/controls.js";
import { el, fill } from "../page/dom.js";

const PAUSE = 500;

/**
 * Warns a writer of those whom they mention, and who cannot read the thread. The warning for a
 * message that has been sent stays until it is dismissed, or they can.
 * @param {ThreadView} view
 */
export function unreachedWarning({ workspace, thread, access, lifetime }) {
  const element = el("div", { class: "unreached", role: "status" });
  /** @type {Map<string, string[]>} By the message's text. */
  const ofSent = new Map();
  /** @type {string[]} */
  let ofDraft = [];
  let [draft, timer] = ["", 0];

  /** @param {string} text */
  async function unreachedBy(text) {
    const path = /** @type {const} */ (`/threads/${thread.id}/mention-check`);
    const asking = /[@＠]/.test(text) && workspace.api.postWithoutRetry(path, { text });
    return (asking && (await asking.catch(ignoreProblem))?.unreachedIds) || [];
  }

  function draw() {
    const ids = [...new Set([...ofSent.values(), ofDraft].flat())];
    const told = el("p", {}, ...names(workspace, ids), " cannot read this, and will not be told.");
    const close = iconButton("close", "Dismiss the warning", dismiss);
    fill(element, ...(ids.length > 0 ? [told, close] : []));
  }

  function dismiss() {
    ofSent.clear();
    ofDraft = [];
    draw();
  }

  async function checkDraft() {
    const text = draft;
    const ids = await unreachedBy(text);
    if (text === draft && `${ids}` !== `${ofDraft}`) {
      ofDraft = ids;
      draw();
    }
  }

  /** @param {string} text */
  async function checkSent(text) {
    const ids = await unreachedBy(text);
    if (ids.length > 0 ? ofSent.set(text, ids) : ofSent.delete(text)) {
      draw();
    }
  }

  /** @param {string} text What is being written. */
  function follow(text) {
    draft = text;
    clearTimeout(timer);
    timer = setTimeout(() => lifetime.aborted || checkDraft(), PAUSE);
  }

  /** @param {string} text */
  function noteSent(text) {
    follow("");
    void checkSent(text);
  }

  access.grants.onChange(() => {
    [...ofSent.keys()].forEach(checkSent);
    follow(draft);
  }, lifetime);
  return { element, follow, noteSent };
}
