/** @import { ArtifactInfo, Member, Role, Thread } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */

/** @type {Role[]} */
export const ROLES = ["viewer", "member", "admin", "owner"];

/**
 * Whether a role includes another. This only chooses what to offer: the server decides.
 * @param {Member["role"]} role
 * @param {Role} needed
 */
export function holds(role, needed) {
  return !!role && ROLES.indexOf(role) >= ROLES.indexOf(needed);
}

/**
 * Whether the signed-in person, if they may write in a thread or a document, may also change its
 * settings.
 * @param {Workspace} workspace
 * @param {Thread | ArtifactInfo} resource
 */
export function mayManage({ me, role }, resource) {
  return resource.private || resource.createdBy === me.id || holds(role.value, "admin");
}

/** @param {Member | undefined} member */
export function isHostedBot(member) {
  return member?.kind === "bot" && !member.keeperId;
}

/**
 * Whether an id is the signed-in person's, or that of a group that they are in.
 * @param {Workspace} workspace
 * @param {string} id
 */
export function includesMe({ me, groups }, id) {
  return id === me.id || Boolean(groups.get(id)?.memberIds.includes(me.id));
}
