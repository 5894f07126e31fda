/** @import { Grant, Thread } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { ignoreProblem } from "../api/problem.js";
import { holds, includesMe } from "../members/roles.js";
import { Live } from "../page/live.js";

/** @typedef {Pick<Thread, "id" | "private" | "parentThreadId" | "memberIds">} Resource */

/**
 * @typedef {object} Access
 * @property {Resource} root A document, or the top-level thread, whose grants open its children.
 * @property {Live<Grant[]>} grants Empty unless it is private.
 * @property {Live<boolean>} isEditor
 * @property {Live<boolean>} mayPost An editor may, unless it is in an archived channel.
 */

/**
 * Follows who may open a thread or a document, and whether the signed-in person may write in it.
 * @param {Workspace} workspace
 * @param {Resource} resource
 * @param {AbortSignal} lifetime
 * @returns {Promise<Access>}
 */
export async function followAccess(workspace, resource, lifetime) {
  const { threads, groups, role } = workspace;
  let root = resource;
  while (root.parentThreadId) {
    root = await threads.find(root.parentThreadId);
  }

  const grants = new Live(/** @type {Grant[]} */ ([]));
  if (root.private) {
    await followGrants(workspace, root.id, grants, lifetime);
  }

  const [isEditor, mayPost] = [new Live(false), new Live(false)];
  function decide() {
    const own = grants.value.filter(({ principalId }) => includesMe(workspace, principalId));
    const isGranted = !root.private || own.some(({ level }) => level === "editor");
    isEditor.set(holds(role.value, "member") && isGranted);
    mayPost.set(isEditor.value && !threads.get(root.id)?.archived);
  }
  grants.onChange(decide, lifetime);
  role.onChange(decide, lifetime);
  groups.watch(decide, lifetime);
  threads.watch(decide, lifetime);
  return { root, grants, isEditor, mayPost };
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
