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

const SAME_BREATH = 5 * 60_000;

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
  const link = el("a", { href: paths.entry(entry.threadId ?? "", entry.id) }, clockTime(entry.ts));
  return el(
    "article",
    { class: "entry", "data-seq": String(entry.seq), tabindex: "-1" },
    avatar(principal(entry.authorId, view)),
    el("header", { class: "byline" }, byline(entry, view), link),
    el("div", { class: "entry-body" }, ...content),
    entryActions(entry, view),
  );
}

/**
 * Whether a message goes on under the byline of the one before it: all of the stamp is the same,
 * and so is whose words they are.
 * @param {Entry} earlier
 * @param {Entry} entry
 */
export function continues(earlier, entry) {
  /** @param {Entry} it */
  const isPlain = ({ payload: { type, attribution, shared, handover } }) => {
    return type === "chat" && !attribution && !shared && !handover;
  };
  const stampOf = (/** @type {Entry} */ it) => [it.authorId, it.actingFor, it.via.id].join();
  const isSoon = Date.parse(entry.ts) - Date.parse(earlier.ts) < SAME_BREATH;
  return isPlain(earlier) && isPlain(entry) && stampOf(earlier) === stampOf(entry) && isSoon;
}
