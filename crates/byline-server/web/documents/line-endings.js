// A text box turns every line ending into a line feed, which would change each line of a CRLF text.

import { hunks } from "../diff/hunks.js";

const ENDINGS = /\r\n?|\n/g;

/**
 * A text as a text box gives it back.
 * @param {string} text
 */
export function withLineFeeds(text) {
  return text.replace(ENDINGS, "\n");
}

/**
 * Gives each line that stayed the ending that it had, and each new line that of the first.
 * @param {string} typed
 * @param {string} original
 */
export function withEndingsOf(typed, original) {
  if (!original.includes("\r")) {
    return typed;
  }
  const old = original.match(ENDINGS) ?? [];
  const usual = old[0] === "\r\n" ? "\r\n" : "\n";
  const changes = hunks(original.split(ENDINGS), typed.split("\n"));
  let done = 0;
  const changed = changes.flatMap(({ from, to, items }) => {
    const kept = Array.from({ length: from - done }, (_, index) => old[done + index] ?? usual);
    done = to;
    return [...kept, ...items.map(() => usual)];
  });
  const endings = [...changed, ...old.slice(done)].values();
  return typed.replace(/\n/g, () => endings.next().value ?? usual);
}
