// Undoing a whole turn: what that will do, and then what it did.

/** @import { Activity, ActivityCall, ActivityChange, ArtifactInfo, UndoneTurn } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { revertConflict } from "../documents/revert.js";
import { memberOf } from "../members/credit.js";
import { button } from "../page/controls.js";
import { closeDialogs } from "../page/dialog.js";
import { el } from "../page/dom.js";
import { openForm } from "../settings/kit/forms.js";
import { callLabel, changeLink } from "./labels.js";

/** @param {ActivityChange} change */
export function isUndoable({ version, undone, proposalStatus }) {
  return version ? !undone : proposalStatus === "pending";
}

/**
 * @param {Workspace} workspace
 * @param {Activity} turn
 * @param {() => Promise<void>} refresh
 */
export async function openUndoDialog(workspace, turn, refresh) {
  function submit() {
    return workspace.api.post(`/turns/${turn.id}/undo`, {}).then(
      (undone) => outcome(turn, undone),
      (error) => revertConflict(error) ?? Promise.reject(error),
    );
  }
  const form = { action: "Undo turn", about: plan(workspace, turn), submit };
  const dialog = await openForm("Undo this turn", () => form, refresh);
  // The button that opened it goes once there is nothing left to undo.
  dialog.addEventListener("close", () => {
    if (document.activeElement === document.body) {
      document.getElementById(`activity-${turn.id}`)?.focus();
    }
  });
}

/**
 * @param {Workspace} workspace
 * @param {Activity} turn
 */
function plan(workspace, { agentId, calls, changes }) {
  const open = changes.filter(isUndoable);
  // What it created goes as a whole, with its edits.
  const isNew = (/** @type {ActivityChange} */ { artifactId }) => {
    return changes.some((it) => it.version === 1 && it.artifactId === artifactId);
  };
  const edits = open.filter((it) => it.version && !isNew(it));
  const edited = new Map(edits.map((it) => [it.artifactId, it]));
  const created = open.filter(({ version }) => version === 1);
  const proposals = open.filter(({ version }) => !version).map(changeLink);
  const isOutside = Boolean(memberOf(workspace, agentId).role);
  return el(
    "div",
    { class: "undoing" },
    part(
      "Its edits to these will be undone, and later ones kept",
      [...edited.values()].map(changeLink),
    ),
    part(
      "What it created will be archived, unless it has been edited since",
      created.map(changeLink),
    ),
    isOutside
      ? part("Its proposals for these will stay pending, for you to reject", proposals)
      : part("Its proposals for these will be withdrawn", proposals),
    outside("These calls went outside Byline, and cannot be undone", calls),
    el(
      "p",
      { class: "hint" },
      "This is done in your name, and its messages stay. If a later edit clashes, nothing is undone.",
    ),
  );
}

/**
 * @param {Activity} turn
 * @param {UndoneTurn} undone
 */
function outcome({ changes }, { reverted, archived, kept, withdrawn, leftPending, notUndone }) {
  /** @param {ArtifactInfo} artifact */
  const artifactLink = ({ id, name, version }) => changeLink({ artifactId: id, name, version });
  /** @param {string} proposalId */
  const proposalLink = (proposalId) => {
    const name = changes.find((it) => it.proposalId === proposalId)?.name ?? "A document";
    return changeLink({ proposalId, name });
  };
  const isNothing = reverted.length + archived.length + withdrawn.length === 0;
  return el(
    "div",
    { class: "undoing", role: "status" },
    isNothing && el("p", {}, "There was nothing left that could be undone."),
    part("Edits undone", reverted.map(artifactLink)),
    part("Archived", archived.map(artifactLink)),
    part("Proposals withdrawn", withdrawn.map(proposalLink)),
    part("Kept, since they have been edited", kept.map(artifactLink)),
    part(
      "Still pending. Only the bot can withdraw these, so reject them",
      leftPending.map(proposalLink),
    ),
    outside("Not undone, since they went outside Byline", notUndone),
    button("button primary", closeDialogs, "Done"),
  );
}

/**
 * @param {string} title
 * @param {ActivityCall[]} calls
 */
function outside(title, calls) {
  const labels = calls.filter((call) => call.irreversible).map((call) => callLabel(call, true));
  return part(title, labels, "verdict warning");
}

/**
 * A list under a heading, or nothing if it is empty.
 * @param {string} title
 * @param {HTMLElement[]} items
 * @param {string} [look]
 */
function part(title, items, look) {
  const list = el("ul", { "aria-label": title }, ...items.map((item) => el("li", {}, item)));
  return items.length > 0 && el("div", { class: look }, el("h3", {}, title), list);
}
