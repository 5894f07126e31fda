/** @import { Conflict, RuleVersion } from "byline-api" */
/** @import { Problem } from "../api/problem.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
/** @import { Edited } from "./versions.js" */
import { changesView } from "../diff/view.js";
import { changedMeanwhile, sideOf } from "../documents/conflict.js";
import { names } from "../members/audience.js";
import { findCredited } from "../members/credit.js";
import { el } from "../page/dom.js";
import { versionsOf } from "./versions.js";

/**
 * What the server adds to its refusal, where it could merge the two texts.
 * @typedef {{currentVersion?: number, merged?: string, conflicts?: Conflict[]}} Refusal
 */

/**
 * @typedef {object} Ways
 * @property {(version: number, merged?: string, reminder?: HTMLElement) => void} goOn
 *   The reminder has the changes that the writer must still take in by hand.
 * @property {() => void} goBack
 */

/**
 * Shows what others have done to a rule since an edit began.
 * @param {Workspace} workspace
 * @param {{rule: Edited, base: number, problem: Problem}} edit
 * @param {Ways} ways
 */
export async function ruleConflictPanel(workspace, { rule, base, problem }, { goOn, goBack }) {
  const { currentVersion, merged, conflicts = [] } = /** @type {Refusal} */ (problem.details);
  const versions = await versionsOf(workspace.api, rule);
  const current = versions.find(({ version }) => version === currentVersion) ?? versions.at(-1);
  if (!current) {
    return changedMeanwhile(
      "The rule has been removed since this edit began",
      "Go on as a new rule",
      { goOn: async () => goOn(0), goBack },
      el("p", { class: "hint" }, "Your text is kept."),
    );
  }

  const before = versions.find(({ version }) => version === base)?.source ?? "";
  const since = versions.filter(({ version }) => version > base && version < current.version);
  const byWhom = await installers(workspace, [...since, current]);
  const changes = changesView(before, current.source);
  const theirs = el("div", { class: "stacked" }, el("p", {}, ...byWhom, " changed this:"), changes);
  const clashes = el("div", { class: "stacked" }, ...conflicts.map(clash));
  const isMerged = merged !== undefined;
  const reminder = isMerged ? clashes : theirs;
  const advice = isMerged
    ? "Nothing is saved, and nothing is lost. The merged text has their changes and yours."
    : "Nothing is saved. Your text lacks their changes, so take in those that should stay.";
  return changedMeanwhile(
    `The rule is now at version ${current.version}`,
    isMerged ? "Go on from the merged text" : "Go on with your text",
    { goOn: async () => goOn(current.version, merged, reminder), goBack },
    el("p", { class: "hint" }, advice),
    theirs,
    conflicts.length > 0 && clashes,
  );
}

/**
 * @param {Workspace} workspace
 * @param {RuleVersion[]} versions
 */
async function installers(workspace, versions) {
  const ids = [...new Set(versions.map(({ installedBy }) => installedBy))];
  const credits = ids.map((authorId) => ({ authorId }));
  await findCredited(workspace, credits);
  return names(workspace, ids);
}

/** @param {Conflict} conflict */
function clash(conflict) {
  return el(
    "div",
    { class: "verdict warning" },
    `You both changed line ${conflict.line}, and the merged text has only your side. Theirs was:`,
    sideOf(conflict, "current"),
  );
}
