/** @import { ActivityCall, ActivityChange } from "byline-api" */
import { toolLabel } from "../connectors/tool-names.js";
import { el, words } from "../page/dom.js";
import { paths } from "../page/router.js";

/** @type {Record<string, string>} */
const OUTCOMES = { no_answer: "got no answer" };

/**
 * A call's tool, and how it went.
 * @param {ActivityCall} call
 * @param {boolean} isSettled Whether its turn has ended.
 */
export function callLabel({ tool, outcome }, isSettled) {
  const open = isSettled ? "not finished" : "under way";
  const said = outcome ? (OUTCOMES[outcome] ?? outcome) : open;
  const note = el("span", { class: "outcome", "data-outcome": outcome ?? undefined }, said);
  return el("span", {}, toolLabel(tool), " ", note);
}

/**
 * The name of what was changed, which leads to the proposal or to the revision's diff.
 * @param {Pick<ActivityChange, "name" | "artifactId" | "version" | "proposalId">} change
 */
export function changeLink({ name, artifactId, version, proposalId }) {
  const href = proposalId
    ? paths.proposal(proposalId)
    : paths.document(String(artifactId), `/history/${version}`);
  return el("a", { href }, words(name));
}
