/** @import { Member, PrincipalKind } from "byline-api" */
import { el, words } from "../page/dom.js";
import { slug } from "../page/router.js";

const TINTS = 6;

/**
 * A member, or a stand-in for one who could not be found.
 * @typedef {Omit<Member, "kind" | "createdAt"> & {kind: PrincipalKind | "unknown"}} ShownMember
 */

/**
 * Its shape shows the kind of principal, whatever the picture. Without one, its tint follows the id.
 * @param {ShownMember} member
 */
export function avatar({ id, name, kind, picture }) {
  const tint = [...id].reduce((sum, letter) => sum + letter.charCodeAt(0), 0) % TINTS;
  const [initial = "?"] = name;
  const src = `/api/v1/workspaces/${slug}/members/${id}/picture?v=${picture}`;
  return el(
    "span",
    { class: "avatar", "data-kind": kind, "data-tint": String(tint), "aria-hidden": "true" },
    picture ? el("img", { src, alt: "" }) : kind !== "system" && initial.toUpperCase(),
  );
}

/**
 * A display name is of its member's choosing, so their handle always follows it, and in full.
 * @param {ShownMember} member
 * @param {string} className
 */
export function fullName({ name, displayName }, className) {
  if (!displayName) {
    return words(name, className);
  }
  const chosen = words(displayName, `${className} chosen`);
  return el("span", { class: "full-name" }, chosen, " ", words(`@${name}`, "handle"));
}

/** @param {ShownMember} member */
export function kindBadge({ kind }) {
  return el("span", { class: "badge kind", "data-kind": kind }, kind);
}
