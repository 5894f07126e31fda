/** @import { Entry } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { fullName, kindBadge } from "../members/avatar.js";
import { memberOf } from "../members/credit.js";
import { el, words } from "../page/dom.js";

const TRANSCRIPT =
  /^(pi\..+|signal\.thread\.(status_changed|pi_heartbeat|coding_session_started|pi_failed))$/;

/**
 * Whether its author wrote an entry directly, and not in a run, a turn or a rule.
 * @param {Entry} entry
 */
export function isDirectWrite({ via }) {
  return via.kind === "session" || via.kind === "key";
}

/**
 * Whether this is transcript that someone wrote themselves, and so is no evidence of any run.
 * @param {Entry} entry
 */
export function isByHand(entry) {
  return TRANSCRIPT.test(entry.payload.type) && isDirectWrite(entry);
}

/**
 * Who wrote an entry, what they are, for whom and how.
 * @param {Workspace} workspace
 * @param {Entry} entry
 */
export function stamp(workspace, entry) {
  const author = memberOf(workspace, entry.authorId);
  const imported = entry.payload.type === "chat" && Boolean(entry.payload.attribution);
  const actingFor = entry.actingFor && memberOf(workspace, entry.actingFor);
  const parts = [
    imported && el("span", {}, "imported by"),
    fullName(author, "name author"),
    kindBadge(author),
    author.removedAt && el("span", { class: "badge" }, "has left"),
    actingFor && el("span", {}, "for ", words(actingFor.name, "name")),
    entry.via.kind === "run" && el("span", { class: "badge in-run" }, "in a run"),
    isByHand(entry) && el("span", { class: "badge by-hand" }, "posted by hand"),
  ];
  // The spaces are for screen readers and for copying. The layout has its own gaps.
  return parts.flatMap((part) => (part ? [part, " "] : []));
}
