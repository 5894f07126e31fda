import { button } from "../page/controls.js";
import { el } from "../page/dom.js";
import { hunks } from "./hunks.js";

/** @typedef {{kind: "place" | "same" | "change", old: string[], changed: string[]}} Block */

const WORDS = /[\p{L}\p{N}\p{M}_]+|\s+|[^]/gu;

/**
 * Draws a unified diff, with the words that changed picked out.
 * @param {string} diff
 * @param {number} [most] How many lines to show before the reader asks for more.
 */
export function diffView(diff, most = 1000) {
  const element = el("div", { class: "diff" });
  const lines = diff.split("\n").slice(2, -1);
  if (lines.length === 0) {
    element.append(el("p", { class: "diff-place" }, "The content is the same."));
  }

  /** @param {string[]} shown */
  function draw(shown) {
    element.replaceChildren();
    blocks(shown).forEach((block) => element.append(...drawBlock(block)));
  }

  if (lines.length > most) {
    draw(lines.slice(0, most));
    const label = `Show all ${lines.length} lines`;
    element.append(button("diff-more", () => draw(lines), label));
  } else if (lines.length > 0) {
    draw(lines);
  }
  return element;
}

/**
 * Draws what changed between two texts, where the server gives no diff.
 * @param {string} before
 * @param {string} after
 */
export function changesView(before, after) {
  const old = before ? before.split(/\r?\n/) : [];
  let shift = 0;
  const lines = hunks(old, after.split(/\r?\n/)).flatMap(({ from, to, items }) => {
    const place = `@@ +${from + shift + 1}`;
    shift += items.length - (to - from);
    const removed = old.slice(from, to).map((line) => `-${line}`);
    return [place, ...removed, ...items.map((line) => `+${line}`)];
  });
  return diffView(["---", "+++", ...lines, ""].join("\n"));
}

/** @param {string[]} lines */
function blocks(lines) {
  /** @type {Block[]} */
  const found = [];
  for (const line of lines.filter((line) => !line.startsWith("\\"))) {
    const kind = line[0] === "@" ? "place" : line[0] === " " ? "same" : "change";
    let block = found.at(-1);
    if (block?.kind !== kind) {
      block = { kind, old: [], changed: [] };
      found.push(block);
    }
    (line[0] === "+" ? block.changed : block.old).push(line.slice(1));
  }
  return found;
}

/** @param {Block} block */
function drawBlock({ kind, old, changed }) {
  const [before, after] = [old.join("\n"), changed.join("\n")];
  if (kind === "place") {
    const line = Number(/\+(\d+)/.exec(before)?.[1]);
    return line > 1 ? [el("p", { class: "diff-place" }, `From line ${line}`)] : [];
  }
  if (kind === "same") {
    return [el("p", { class: "diff-lines" }, `${before}\n`)];
  }
  const removed = el("p", { class: "diff-lines removed" }, unseen("Removed: "));
  const added = el("p", { class: "diff-lines added" }, unseen("Added: "));
  if (old.length === 0 || changed.length === 0) {
    const only = old.length > 0 ? removed : added;
    only.append(`${before}${after}\n`);
    return [only];
  }
  removed.append(changedWords(after, before, "del"), "\n");
  added.append(changedWords(before, after, "ins"), "\n");
  return [removed, added];
}

/** @param {string} text */
function unseen(text) {
  return el("span", { class: "unseen" }, text);
}

/**
 * Gives `text`, with the words that `other` lacks inside elements of one tag.
 * @param {string} other
 * @param {string} text
 * @param {"ins" | "del"} tag
 */
export function changedWords(other, text, tag) {
  const words = other.match(WORDS) ?? [];
  const fragment = new DocumentFragment();
  let done = 0;
  for (const { from, to, items } of hunks(words, text.match(WORDS) ?? [])) {
    const between = words.slice(done, from).join("");
    const last = fragment.lastChild;
    if (between === " " && last instanceof Element && items.length > 0) {
      // Changed words with only a space between them read better as one phrase.
      last.append(between, items.join(""));
    } else {
      fragment.append(between, items.length > 0 ? el(tag, {}, items.join("")) : "");
    }
    done = to;
  }
  fragment.append(words.slice(done).join(""));
  return fragment;
}
