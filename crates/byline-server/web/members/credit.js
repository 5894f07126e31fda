/** @import { Proposal, Revision } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
/** @import { ShownMember } from "./avatar.js" */
import { ignoreProblem } from "../api/problem.js";
import { el, words } from "../page/dom.js";
import { fullName, kindBadge } from "./avatar.js";

/**
 * @typedef {Pick<Revision, "authorId" | "actingFor" | "acceptedBy">
 *   & Partial<Pick<Revision, "amended">>} Credit
 */

/**
 * @param {Workspace} workspace
 * @param {string} id
 * @returns {ShownMember}
 */
export function memberOf({ members, groups }, id) {
  const group = groups.get(id);
  const name = group?.name ?? id;
  return members.get(id) ?? { id, name, kind: group ? "group" : "unknown", role: null };
}

/**
 * The groups, as members are shown.
 * @param {Workspace} workspace
 */
export function allGroups(workspace) {
  return workspace.groups.all().map(({ id }) => memberOf(workspace, id));
}

/**
 * @param {Workspace} workspace
 * @param {string} id
 */
export function nameOf(workspace, id) {
  return words(memberOf(workspace, id).name, "name");
}

/**
 * Nothing is drawn without its byline, so names come first, also of those who have left.
 * @param {Workspace} workspace
 * @param {(Credit & Pick<Proposal, "decidedBy">)[]} items
 */
export async function findCredited({ members }, items) {
  const named = items.flatMap((item) => {
    return [item.authorId, item.actingFor, item.acceptedBy, item.decidedBy];
  });
  await Promise.all([...new Set(named)].map((id) => id && members.find(id).catch(ignoreProblem)));
}

/**
 * Who wrote something, for whom, and who accepted it.
 * @param {Workspace} workspace
 * @param {Credit} credit
 */
export function creditLine(workspace, { authorId, actingFor, acceptedBy, amended }) {
  const accepted = amended ? " accepted with edits by " : " accepted by ";
  return el(
    "span",
    { class: "credit" },
    fullName(memberOf(workspace, authorId), "name"),
    " ",
    kindBadge(memberOf(workspace, authorId)),
    actingFor && el("span", {}, " for ", nameOf(workspace, actingFor)),
    acceptedBy && el("span", {}, accepted, nameOf(workspace, acceptedBy)),
  );
}
