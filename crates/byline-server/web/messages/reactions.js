/** @import { Entry, Reaction } from "byline-api" */
/** @import { ThreadView } from "../threads/page.js" */
import { memberOf } from "../members/credit.js";
import { button } from "../page/controls.js";
import { attempt } from "../page/dialog.js";
import { el } from "../page/dom.js";
import { pickEmoji } from "./emoji.js";

/**
 * @param {string} id
 * @param {ThreadView} view
 * @param {string} emoji
 * @param {boolean} isWanted
 */
function react(id, { workspace: { api } }, emoji, isWanted) {
  const path = /** @type {const} */ (`/entries/${id}/reactions`);
  return attempt("Your reaction was not saved", () => {
    return isWanted
      ? api.post(path, { emoji })
      : api.delete(`${path}?${new URLSearchParams({ emoji })}`);
  });
}

/**
 * @param {Entry} entry
 * @param {ThreadView} view
 * @param {HTMLElement} opener
 */
export function addReaction({ id }, view, opener) {
  pickEmoji(view.workspace, opener, (emoji) => react(id, view, emoji, true));
}

/**
 * One press adds the reader's own, or takes it back.
 * @param {string} id
 * @param {ThreadView} view
 * @param {Reaction} reaction
 */
export function reactionChip(id, view, { emoji, count, authorIds, importedNames = [] }) {
  const { workspace, access } = view;
  const isOwn = authorIds.includes(workspace.me.id);
  const who = [
    ...authorIds.map((author) => memberOf(workspace, author).name),
    ...importedNames.map((name) => `“${name}” (imported)`),
  ].join(", ");
  const toggle = () => access.mayPost.value && react(id, view, emoji, !isOwn);
  const chip = button("chip", toggle, el("span", { class: "emoji" }, emoji), ` ${count}`);
  chip.dataset.key = emoji;
  return Object.assign(chip, { title: who, ariaPressed: String(isOwn) });
}
