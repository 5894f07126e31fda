// Undoing one revision, and keeping those that came after it.

/** @import { Conflict } from "byline-api" */
/** @import { Api } from "../api/client.js" */
import { Problem, explain } from "../api/problem.js";
import { openDialog } from "../page/dialog.js";
import { el } from "../page/dom.js";
import { paths } from "../page/router.js";
import { placeOf, sideOf } from "./conflict.js";

/**
 * Gives the version that undoes this one. If there is none, a dialog says why.
 * @param {Api} api
 * @param {string} id
 * @param {number} version
 * @param {number} [known] The latest version that the reader has seen.
 */
export async function revertVersion(api, id, version, known = 0) {
  try {
    const latest = (await api.post(`/artifacts/${id}/revert`, { version })).version;
    // A revert that changes nothing makes no revision, and answers with the latest.
    const [made] = await api.list(`/artifacts/${id}/revisions`, { after: String(latest - 1) }, 1);
    if (latest > known && made?.reverts?.includes(version)) {
      return latest;
    }
    const reason = `The document already reads as it would without version ${version}.`;
    openDialog("There was nothing to undo", el("p", {}, reason));
  } catch (error) {
    const conflict = revertConflict(error);
    if (!conflict) {
      throw error;
    }
    openDialog("Nothing was undone", conflict).classList.add("setting");
  }
}

/**
 * Where later edits are in the way of an undo, if that is why it failed.
 * @param {unknown} error
 */
export function revertConflict(error) {
  if (!(error instanceof Problem) || error.code !== "edit_conflict") {
    return undefined;
  }
  const conflicts = /** @type {Conflict[]} */ (error.details.conflicts);
  const href = paths.document(String(error.details.artifactId), "/edit");

  /** @type {(conflict: Conflict, index: number) => HTMLElement} */
  const sides = (conflict, index) => {
    return el(
      "div",
      { class: "sides" },
      el("h3", {}, `Place ${index + 1} of ${conflicts.length}`, placeOf(conflict)),
      el("p", {}, "How it reads now ", sideOf(conflict, "current")),
      el("p", {}, "Before the change ", sideOf(conflict, "yours", "Nothing was here")),
    );
  };
  return el(
    "div",
    { class: "undoing" },
    el("p", { role: "alert" }, explain(error)),
    ...conflicts.map(sides),
    el("a", { class: "button primary", href }, "Open the editor"),
  );
}
