/** @import { Outbox, Unsent } from "./outbox.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { button } from "../page/controls.js";
import { el, fill } from "../page/dom.js";
import { icon } from "../page/icon.js";

/**
 * Messages that the server has not confirmed. They have no byline, since only it gives one.
 * @param {Workspace} workspace
 * @param {AbortSignal} lifetime
 * @param {object} [within] Without it, they are those of any thread that wait for a decision.
 * @param {string} within.threadId
 * @param {(text: string) => void} within.giveBack Takes the text of one that is cancelled.
 */
export function unsentList({ outbox }, lifetime, within) {
  const list = el("div", { class: "unsent-list", "aria-live": "polite" });
  outbox.unsent.watch((messages) => {
    const own = messages.filter((it) => (within ? it.threadId === within.threadId : isHeld(it)));
    fill(list, ...own.map((message) => unsentRow(outbox, message, within?.giveBack)));
    // Most sends take a moment, and showing those would only make the page jump.
    list.classList.toggle("prompt", !messages.some(({ delayed }) => delayed) && !own.some(isHeld));
  }, lifetime);
  return list;
}

/** @param {Unsent} message */
function isHeld({ problem }) {
  return problem !== undefined;
}

/**
 * @param {Outbox} outbox
 * @param {Unsent} message
 * @param {(text: string) => void} [giveBack]
 */
function unsentRow(outbox, message, giveBack) {
  const text = el("p", { class: "text", dir: "auto" }, message.text);
  const state = el("div", { class: "actions" }, ...choices(outbox, message, giveBack));
  const count = (message.attachments?.length ?? 0) + (message.files?.length ?? 0);
  const files = count
    ? el("p", { class: "hint" }, count === 1 ? "1 file" : `${count} files`)
    : null;
  const toAgent = message.toAgent && el("p", { class: "to-agent" }, icon("run"), "For the agent");
  return el("div", { class: "unsent" }, text, files, toAgent, state);
}

/**
 * @param {Outbox} outbox
 * @param {Unsent} message
 * @param {(text: string) => void} [giveBack]
 */
function choices(outbox, message, giveBack) {
  const discard = () => outbox.discard(message);
  if (isHeld(message)) {
    return [
      el("p", { class: "problem" }, message.problem),
      button("button small", () => outbox.retry(message), "Send again"),
      button("button small", discard, "Discard"),
    ];
  }
  const [file] = message.files ?? [];
  if (file) {
    const cancel = () => {
      discard();
      giveBack?.(message.text);
    };
    const state = message.delayed ? "Not sent yet. Trying again…" : `Sending “${file.name}”…`;
    return [el("p", { class: "hint" }, state), button("button small", cancel, "Cancel")];
  }
  if (message.delayed) {
    return [
      el("p", { class: "hint" }, "Not confirmed yet. Trying again…"),
      button("button small", discard, "Stop trying"),
    ];
  }
  return [el("p", { class: "hint" }, "Sending…")];
}
