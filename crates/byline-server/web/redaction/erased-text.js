/** What stands in a document for erased text. In JSON, a number's is in quotes. */
const MARKS = ["[redacted]", '"[redacted]"'];

/**
 * Erases from someone's edit what a redaction took from the text that they began with. The server
 * keeps no copy of those words, so they are found by comparing.
 * @param {string} edit
 * @param {string} before
 * @param {string} after
 * @returns {string | undefined} Nothing, if no single redaction explains the difference.
 */
export function redactLikewise(edit, before, after) {
  let differs = 0;
  while (differs < before.length && before[differs] === after[differs]) {
    differs += 1;
  }
  for (const mark of MARKS) {
    const places = after.split(mark).length - before.split(mark).length;
    const start = after.lastIndexOf(mark, differs);
    const length = (before.length - after.length) / places + mark.length;
    const erased = before.slice(start, start + length);
    if (erased && before.replaceAll(erased, mark) === after) {
      return edit.replaceAll(erased, mark);
    }
  }
  return undefined;
}
