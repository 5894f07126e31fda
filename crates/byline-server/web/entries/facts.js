/** @import { Entry } from "byline-api" */
/** @import { Child } from "../page/dom.js" */
/** @import { ThreadView } from "../threads/page.js" */
/** @import { Renderer } from "./renderers.js" */
import { el, words } from "../page/dom.js";
import { paths } from "../page/router.js";
import { clockTime } from "../page/time.js";
import { byline } from "./byline.js";
import { joinedTurn, sentence } from "./sentences.js";

/**
 * An entry in one quiet line: who, and then what they did.
 * @param {Entry} entry
 * @param {ThreadView} view
 * @param {Child[]} phrase
 */
export function fact(entry, view, ...phrase) {
  return el(
    "p",
    { class: "fact", "data-seq": String(entry.seq) },
    byline(entry, view),
    el("span", { class: "phrase" }, ...phrase),
    " ",
    clockTime(entry.ts),
  );
}

/**
 * An entry that has no drawing of its own, as a sentence.
 * @type {Renderer}
 */
export function unknown(entry, view) {
  return fact(entry, view, ...sentence(view.workspace, entry));
}

/**
 * Nobody chose to withdraw a proposal whose author was removed, so that has no byline.
 * @type {Renderer}
 */
export function proposalClosed(entry, view) {
  const { authorRemoved, proposalId, name } = entry.payload;
  if (!authorRemoved) {
    return unknown(entry, view);
  }
  const link = el("a", { href: paths.proposal(String(proposalId)) }, words(String(name), "quoted"));
  const phrase = ["A proposal for ", link, " was withdrawn, since its author was removed"];
  const element = fact(entry, view, ...phrase);
  element.querySelector(".stamp")?.remove();
  return element;
}

/**
 * A turn that ended with no answer. Its reason may be an outside bot's words, so it has a box.
 * @type {Renderer}
 */
export function unanswered(entry, view) {
  const { reason, type } = entry.payload;
  const element = unknown(entry, view);
  if (joinedTurn(entry.payload)) {
    return element;
  }
  const look = type === "signal.dispatch.failed" ? "reason failed" : "reason";
  element.append(el("span", { class: look }, words(String(reason), "box")));
  return element;
}
