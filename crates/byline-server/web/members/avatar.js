/** @import { Member, PrincipalKind } from "byline-api" */
import { el } from "../page/dom.js";

const TINTS = 6;

/**
 * A member, or a stand-in for one who could not be found.
 * @typedef {Omit<Member, "kind" | "createdAt"> & {kind: PrincipalKind | "unknown"}} ShownMember
 */

/**
 * Its shape shows the kind of principal and its tint follows the id. A member chooses neither.
 * @param {ShownMember} member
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

/** @param {ShownMember} member */
export function kindBadge({ kind }) {
  return el("span", { class: "badge kind", "data-kind": kind }, kind);
}
