/** @import { Audience } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { nameOf } from "./credit.js";

/**
 * Who an audience is, for the middle of a sentence.
 * @param {Workspace} workspace
 * @param {Audience} audience
 */
export function readers(workspace, { everyone, memberIds }) {
  if (everyone) {
    return ["every member of the workspace, now and later"];
  }
  return memberIds.length > 0 ? names(workspace, memberIds) : ["nobody new"];
}

/**
 * @param {Workspace} workspace
 * @param {string[]} ids
 */
export function names(workspace, ids) {
  return ids.flatMap((id) => [", ", nameOf(workspace, id)]).slice(1);
}
