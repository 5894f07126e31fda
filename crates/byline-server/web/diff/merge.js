/** @import { Hunk } from "./hunks.js" */
import { hunks } from "./hunks.js";

/** @typedef {{base: string, yours: string, theirs: string}} Clash */

/** @param {string} text */
function lines(text) {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/**
 * Merges two edits of one text, by lines. A place that both changed is left as a clash.
 * @param {Clash} texts
 * @returns {(string | Clash)[]}
 */
export function merge(texts) {
  const base = lines(texts.base);
  const yours = hunks(base, lines(texts.yours));
  const theirs = hunks(base, lines(texts.theirs));
  const own = new Set(yours);
  const pieces = [];
  let done = 0;
  for (const { from, to, members } of touching([...yours, ...theirs])) {
    const side = (/** @type {boolean} */ isOwn) => {
      const edits = members.filter((hunk) => own.has(hunk) === isOwn);
      return apply(base, from, to, edits);
    };
    const place = { base: base.slice(from, to).join(""), yours: side(true), theirs: side(false) };
    pieces.push(base.slice(done, from).join(""), settle(place));
    done = to;
  }
  return [...pieces, base.slice(done).join("")];
}

/** @param {Clash} place */
function settle(place) {
  if (place.yours === place.base) {
    return place.theirs;
  }
  return place.theirs === place.base || place.theirs === place.yours ? place.yours : place;
}

/**
 * Gathers hunks that overlap or meet.
 * @param {Hunk[]} all
 */
function touching(all) {
  /** @type {{from: number, to: number, members: Hunk[]}[]} */
  const groups = [];
  for (const hunk of all.toSorted((a, b) => a.from - b.from)) {
    const last = groups.at(-1);
    if (last && hunk.from <= last.to) {
      last.to = Math.max(last.to, hunk.to);
      last.members.push(hunk);
    } else {
      groups.push({ from: hunk.from, to: hunk.to, members: [hunk] });
    }
  }
  return groups;
}

/**
 * @param {string[]} base
 * @param {number} from
 * @param {number} to
 * @param {Hunk[]} edits
 */
function apply(base, from, to, edits) {
  let text = "";
  let done = from;
  for (const edit of edits) {
    text += base.slice(done, edit.from).join("") + edit.items.join("");
    done = edit.to;
  }
  return text + base.slice(done, to).join("");
}
