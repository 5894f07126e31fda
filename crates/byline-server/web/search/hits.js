/** @import { Hit } from "byline-api" */
import { el } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { paths } from "../page/router.js";

/** How long typing must pause before the server is asked. */
export const TYPING_PAUSE = 200;

const FILTER = /(?<!\S)(from|in|before|after|on):("[^"]*"|\S*)/gi;
const MID_WORD = /^(\p{sc=Latin}\p{M}*\p{sc=Latin}|\p{N}{2})/u;
/** Like the server's search, it takes no notice of case, accents or width. */
const LOOSELY = new Intl.Collator("en", { sensitivity: "base" });
const LETTERS = new Intl.Segmenter();

/** @param {string} query */
export function queryWords(query) {
  return query.match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
}

/** @param {Hit} hit */
export function hitPath({ artifactId, threadId, entryId, kind }) {
  if (artifactId) {
    return paths.document(artifactId);
  }
  const thread = threadId ?? "";
  return kind === "message" && entryId ? paths.entry(thread, entryId) : paths.thread(thread);
}

/** @param {Hit} hit */
export function hitIcon({ artifactId }) {
  return icon(artifactId ? "document" : "thread");
}

/**
 * A text with the query's words marked.
 * @param {string} text
 * @param {string} query
 * @param {string} className
 */
export function marked(text, query, className) {
  const [letters, terms] = [lettersOf(text), queryWords(query.replace(FILTER, "")).map(lettersOf)];
  terms.sort((a, b) => b.length - a.length);
  /** @type {(string | HTMLElement)[]} */
  const pieces = [];
  let [plainFrom, at] = [0, 0];
  const ahead = (/** @type {number} */ length) => letters.slice(at, at + length).join("");
  while (at < letters.length) {
    const mayBegin = at === 0 || !MID_WORD.test(letters[at - 1] + ahead(1));
    const term =
      mayBegin && terms.find((it) => LOOSELY.compare(ahead(it.length), it.join("")) === 0);
    if (term) {
      pieces.push(letters.slice(plainFrom, at).join(""), el("mark", {}, ahead(term.length)));
      plainFrom = at + term.length;
    }
    at = Math.max(at + 1, plainFrom);
  }
  pieces.push(letters.slice(plainFrom).join(""));
  return el("bdi", { class: className }, ...pieces);
}

/** @param {string} text */
function lettersOf(text) {
  return Array.from(LETTERS.segment(text), ({ segment }) => segment);
}
