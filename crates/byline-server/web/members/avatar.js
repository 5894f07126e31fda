/** @import { Member } from "../api/types.js" */
import { el } from "../page/dom.js";

const TINTS = 6;

/**
 * Its shape shows the kind of principal and its tint follows the id. A member chooses neither.
 * @param {Member} member
 */
export function avatar({ id, name, kind }) {
  const tint = [...id].reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % TINTS;
  const [initial = "?"] = name;
  return el(
    "span",
    { class: "avatar", "data-kind": kind, "data-tint": String(tint), "aria-hidden": "true" },
    kind !== "system" && initial.toUpperCase(),
  );
}

/** @param {Member} member */
export function kindBadge({ kind }) {
  return el("span", { class: "badge kind", "data-kind": kind }, kind);
}
