// Opening something private to a member, after saying who will read it as a result.

/** @import { NewGrant } from "byline-api" */
/** @import { Child } from "../page/dom.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { explain } from "../api/problem.js";
import { el, fill } from "../page/dom.js";
import { names } from "./audience.js";
import { allGroups, nameOf } from "./credit.js";
import { isHostedBot } from "./roles.js";

/**
 * Those for whom a grant on this thing would do something. A hosted bot's lets it hear a thread.
 * @param {Workspace} workspace
 * @param {string} resourceId
 */
export function grantable(workspace, resourceId) {
  const members = workspace.members.all().filter((member) => {
    const hears = isHostedBot(member) && resourceId.startsWith("thr_");
    return !member.removedAt && (member.role || member.kind === "rule" || hears);
  });
  return [...members, ...allGroups(workspace)];
}

/** @param {Workspace} workspace */
export function granting(workspace) {
  const { api, members } = workspace;
  const note = el("div", { class: "verdict warning rule-review", role: "status" });
  let chosen = "";
  /** @type {Map<string, number>} For each rule, the version that was last shown. */
  const shown = new Map();

  /**
   * @param {string} id
   * @returns {Promise<Child[]>}
   */
  async function consequence(id) {
    const [member, name] = [members.get(id), nameOf(workspace, id)];
    if (member?.kind === "rule") {
      const { version, may } = await api.get(`/rules/${id}`);
      shown.set(id, version);
      const rights = el("ul", {}, ...may.map((right) => el("li", {}, right)));
      const reads = " will read all of it, and can copy it to wherever it may write. It may…";
      return [`Version ${version} of the rule `, name, reads, rights];
    }
    const group = workspace.groups.get(id);
    if (group) {
      const people = group.memberIds.length > 0 ? names(workspace, group.memberIds) : ["nobody"];
      const later = [
        ". So will anyone added later by ",
        ...names(workspace, group.managerIds),
        ".",
      ];
      return ["Everyone in ", name, " will read all of it: now ", ...people, ...later];
    }
    if (isHostedBot(member)) {
      return [name, " will hear every message, and not only those that mention it."];
    }
    const keeper = member?.keeperId
      ? [" and its keeper, ", nameOf(workspace, member.keeperId), ","]
      : [];
    return member ? [name, ...keeper, " will read all of it, including what is there now."] : [];
  }

  /** @param {string} id Empty for nobody. */
  async function choose(id) {
    chosen = id;
    const told = await consequence(id).catch((error) => [explain(error)]);
    if (id === chosen) {
      fill(note, ...told);
    }
  }

  /** @param {NewGrant} grant */
  async function give({ principalId, ...terms }) {
    if (members.get(principalId)?.kind !== "rule") {
      return api.post("/grants", { principalId, ...terms });
    }
    try {
      const version = shown.get(principalId) ?? 0;
      return await api.post(`/rules/${principalId}/access`, { ...terms, version });
    } catch (error) {
      await choose(principalId);
      throw error;
    }
  }

  return { note, choose, give };
}
