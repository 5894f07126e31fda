/** @import { Hit } from "byline-api" */
import { el } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { paths } from "../page/router.js";

/** How long typing must pause before the server is asked. */
export const TYPING_PAUSE = 200;

const FILTER = /(?<!\S)(from|in|before|after|on):("[^"]*"|\S*)/gi;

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
  const terms = queryWords(query.replace(FILTER, "")).sort((a, b) => b.length - a.length);
  const wanted = new RegExp(`(?<![\\p{sc=Latin}\\p{N}])(${terms.join("|") || "$^"})`, "iu");
  const pieces = text.split(wanted).map((piece, index) => {
    return index % 2 === 1 ? el("mark", {}, piece) : piece;
  });
  return el("bdi", { class: className }, ...pieces);
}
