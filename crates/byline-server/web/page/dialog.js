/** @import { Child } from "./dom.js" */
import { Unconfirmed, explain } from "../api/problem.js";
import { iconButton } from "./controls.js";
import { el } from "./dom.js";
import { form } from "./form.js";
import { showModal } from "./modal.js";

/**
 * Opens a modal dialog with a title and a Close button.
 * @param {string} title
 * @param {Child[]} content
 */
export function openDialog(title, ...content) {
  const dialog = el("dialog", { "aria-label": title });
  const close = iconButton("close", "Close", () => dialog.close());
  dialog.append(
    el("div", { class: "dialog-head" }, el("h2", {}, title), close),
    el("div", { class: "dialog-body" }, ...content),
  );
  showModal(dialog);
  /** @type {HTMLElement | null} */ (dialog.querySelector("input, select"))?.focus();
  return dialog;
}

export function closeDialogs() {
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
}

/**
 * Opens a dialog that holds one form, and closes once that has gone through.
 * @param {string} title
 * @param {string} action The label of its button.
 * @param {() => Promise<unknown>} submit
 * @param {Child[]} fields
 */
export function openFormDialog(title, action, submit, ...fields) {
  async function submitAndClose() {
    await submit();
    dialog.close();
  }
  const dialog = openDialog(title, form(action, submitAndClose, ...fields));
  return dialog;
}

/**
 * Does something that has no form to show a failure in.
 * @param {string} failure The title of the dialog that gives the reason.
 * @param {() => Promise<unknown>} work
 */
export async function attempt(failure, work) {
  try {
    await work();
  } catch (error) {
    const title = error instanceof Unconfirmed ? "This is not confirmed" : failure;
    openDialog(title, el("p", { class: "problem" }, explain(error)));
  }
}

/**
 * Asks before something that cannot simply be undone.
 * @param {string} title
 * @param {string} consequence
 * @param {string} action The label of its button.
 * @param {() => Promise<unknown>} work
 */
export function confirmFirst(title, consequence, action, work) {
  const dialog = openFormDialog(title, action, work, el("p", { class: "text" }, consequence));
  dialog.querySelector("form")?.classList.add("grave");
}
