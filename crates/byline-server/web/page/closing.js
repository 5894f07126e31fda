/**
 * Has the browser ask before the tab closes, whenever that would lose something.
 * @param {() => boolean} wouldLose
 * @param {AbortSignal} lifetime
 */
export function askBeforeClosing(wouldLose, lifetime) {
  const ask = (/** @type {Event} */ event) => wouldLose() && event.preventDefault();
  addEventListener("beforeunload", ask, { signal: lifetime });
}
