/** @import { Entry } from "byline-api" */
/** @import { ThreadView } from "../threads/page.js" */
import { attempt, openFormDialog } from "../page/dialog.js";
import { el } from "../page/dom.js";
import { field } from "../page/form.js";

/**
 * @param {Entry} entry
 * @param {ThreadView} view
 */
export function markHelpful({ id }, { workspace }) {
  return attempt("Your feedback was not saved", () => {
    return workspace.api.post("/feedback", { resourceId: id, rating: "up" });
  });
}

/**
 * @param {Entry} entry
 * @param {ThreadView} view
 */
export function openComplaintDialog({ id }, { workspace }) {
  const comment = el("input", { autocomplete: "off", dir: "auto" });
  const feedback = () => ({ resourceId: id, rating: "down", comment: comment.value || undefined });
  openFormDialog(
    "Not helpful",
    "Send feedback",
    () => workspace.api.post("/feedback", feedback()),
    field("What was wrong?", comment, "Optional. Everyone in the thread can read it."),
  );
}
