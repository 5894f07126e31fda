/** @import { Grant, Thread } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { ignoreProblem } from "../api/problem.js";
import { holds } from "../members/roles.js";
import { Live } from "../page/live.js";

/** @typedef {Pick<Thread, "id" | "private" | "parentThreadId" | "memberIds">} Resource */

/**
 * @typedef {object} Access
 * @property {Resource} root A document, or the top-level thread, whose grants open its children.
 * @property {Live<Grant[]>} grants Empty unless it is private.
 * @property {Live<boolean>} mayPost
 */

/**
 * Follows who may open a thread or a document, and whether the signed-in person may write in it.
 * @param {Workspace} workspace
 * @param {Resource} resource
 * @param {AbortSignal} lifetime
 * @returns {Promise<Access>}
 */
export async function followAccess(workspace, resource, lifetime) {
  const { threads, role, me } = workspace;
  let root = resource;
  while (root.parentThreadId) {
    root = await threads.find(root.parentThreadId);
  }

  const grants = new Live(/** @type {Grant[]} */ ([]));
  if (root.private) {
    await followGrants(workspace, root.id, grants, lifetime);
  }

  const mayPost = new Live(false);
  function decide() {
    const level = grants.value.find((grant) => grant.principalId === me.id)?.level;
    mayPost.set(holds(role.value, "member") && (!root.private || level === "editor"));
  }
  grants.onChange(decide, lifetime);
  role.watch(decide, lifetime);
  return { root, grants, mayPost };
}

/**
 * @param {Workspace} workspace
 * @param {string} resourceId
 * @param {Live<Grant[]>} grants
 * @param {AbortSignal} lifetime
 */
function followGrants({ api, stream, members }, resourceId, grants, lifetime) {
  async function load() {
    const listed = await api.list("/grants", { resourceId });
    await Promise.all(listed.map((grant) => members.find(grant.principalId)));
    grants.set(listed);
  }

  let loading = load();
  stream.entries.listen((entries) => {
    if (entries.some((entry) => entry.resourceId === resourceId)) {
      loading = loading.then(load).catch(ignoreProblem);
    }
  }, lifetime);
  return loading;
}
