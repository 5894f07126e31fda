/** @import { Outbox, Unsent } from "./outbox.js" */
/** @import { ThreadView } from "./page.js" */
import { button } from "../page/controls.js";
import { el, fill } from "../page/dom.js";

/**
 * Messages that the server has not confirmed. They have no byline, since only it gives one.
 * @param {ThreadView} view
 */
export function unsentList({ workspace: { outbox }, thread, lifetime }) {
  const list = el("div", { class: "unsent-list", "aria-live": "polite" });
  outbox.unsent.watch((messages) => {
    const own = messages.filter((message) => message.threadId === thread.id);
    fill(list, ...own.map((message) => unsentRow(outbox, message)));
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
 */
function unsentRow(outbox, message) {
  const text = el("p", { class: "text", dir: "auto" }, message.text);
  const state = el("div", { class: "actions" }, ...choices(outbox, message));
  const count = (message.attachments?.length ?? 0) + (message.files?.length ?? 0);
  const files = count
    ? el("p", { class: "hint" }, count === 1 ? "1 file" : `${count} files`)
    : null;
  return el("div", { class: "unsent" }, text, files, state);
}

/**
 * @param {Outbox} outbox
 * @param {Unsent} message
 */
function choices(outbox, message) {
  const discard = () => outbox.discard(message);
  if (isHeld(message)) {
    return [
      el("p", { class: "problem" }, message.problem),
      button("button small", () => outbox.retry(message), "Send again"),
      button("button small", discard, "Discard"),
    ];
  }
  if (message.delayed) {
    return [
      el("p", { class: "hint" }, "Not confirmed yet. Trying again…"),
      button("button small", discard, "Stop trying"),
    ];
  }
  const [file] = message.files ?? [];
  return [
    el("p", { class: "hint" }, file ? `Sending “${file.name}”…` : "Sending…"),
    file && button("button small", discard, "Cancel"),
  ];
}
