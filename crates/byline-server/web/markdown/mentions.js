// Which words mention someone is the server's finding. Here they only get their look.

/** @import { Child } from "../page/dom.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { includesMe } from "../members/roles.js";
import { el } from "../page/dom.js";

const EVERYONE = ["here", "channel", "everyone"];

/** @param {string} name */
export function foldName(name) {
  return name.normalize("NFKC").toLowerCase();
}

/**
 * @param {Workspace} workspace
 * @param {string} folded The name that is mentioned.
 * @param {Child[]} typed
 */
export function mention(workspace, folded, typed) {
  const { me, groups } = workspace;
  const own = [me, ...groups.all()].filter(({ id }) => includesMe(workspace, id));
  const isOfMe = [...EVERYONE, ...own.map(({ name }) => foldName(name))].includes(folded);
  return el("span", { class: isOfMe ? "mention of-me" : "mention" }, ...typed);
}
