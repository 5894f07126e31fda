import { el } from "./dom.js";

/**
 * Stands in for a secret that is shown once. After a lost answer, the server repeats all but that.
 * @param {string} thing What was made.
 * @param {string} remedy
 */
export function lostSecret(thing, remedy) {
  const fact = `The ${thing} was made, but the answer that held it was lost, and it cannot be shown.`;
  return el("p", { class: "verdict warning", role: "alert" }, `${fact} ${remedy}`);
}
