/**
 * Puts a dialog on the page for as long as it is open. The browser keeps the focus inside it, and
 * gives it back afterwards.
 * @param {HTMLDialogElement} dialog
 */
export function showModal(dialog) {
  document.body.append(dialog);
  dialog.showModal();
  whenClosed(dialog, () => dialog.remove());
}

/**
 * Calls back before the next key press or click is handled. The `close` event can come after those,
 * since it waits for the next frame.
 * @param {HTMLDialogElement} dialog An open one.
 * @param {() => void} then
 */
export function whenClosed(dialog, then) {
  new MutationObserver(() => then()).observe(dialog, { attributeFilter: ["open"] });
}
