// A byline is drawn from the server's stamp alone. It sits outside the box that holds an entry's
// words, beside an avatar in a gutter that no text can reach, so no message can imitate one.

/** @import { Entry } from "byline-api" */
/** @import { Child } from "../page/dom.js" */
/** @import { ThreadView } from "../threads/page.js" */
import { avatar } from "../members/avatar.js";
import { memberOf } from "../members/credit.js";
import { button } from "../page/controls.js";
import { el } from "../page/dom.js";
import { paths } from "../page/router.js";
import { clockTime } from "../page/time.js";
import { entryActions } from "./actions.js";
import { stamp } from "./stamp.js";
import { openWhy } from "./why.js";

export { isByHand } from "./stamp.js";

/**
 * @param {string} id
 * @param {ThreadView} view
 */
export function principal(id, { workspace }) {
  return memberOf(workspace, id);
}

/**
 * One click on it shows why the entry happened.
 * @param {Entry} entry
 * @param {ThreadView} view
 */
export function byline(entry, { workspace }) {
  const element = button("stamp", () => openWhy(workspace, entry), ...stamp(workspace, entry));
  return Object.assign(element, { title: "Why this happened", ariaHasPopup: "dialog" });
}

/**
 * An entry in full: its avatar, its byline and, below them, its content.
 * @param {Entry} entry
 * @param {ThreadView} view
 * @param {Child[]} content
 */
export function signed(entry, view, ...content) {
  const link = el("a", { href: paths.entry(view.thread.id, entry.id) }, clockTime(entry.ts));
  return el(
    "article",
    { class: "entry", "data-seq": String(entry.seq), tabindex: "-1" },
    avatar(principal(entry.authorId, view)),
    el("header", { class: "byline" }, byline(entry, view), link),
    el("div", { class: "entry-body" }, ...content),
    entryActions(entry, view),
  );
}
