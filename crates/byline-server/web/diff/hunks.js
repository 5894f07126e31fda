/**
 * The old items from `from` up to `to` became `items`.
 * @typedef {{from: number, to: number, items: string[]}} Hunk
 */

/** Past this many pairs, all between the common ends counts as one change. */
const MOST_PAIRS = 16_000_000;

/**
 * Where two sequences differ, by their longest common subsequence.
 * @param {string[]} old
 * @param {string[]} changed
 * @returns {Hunk[]}
 */
export function hunks(old, changed) {
  const shorter = Math.min(old.length, changed.length);
  let start = 0;
  while (start < shorter && old[start] === changed[start]) {
    start += 1;
  }
  let end = 0;
  while (end < shorter - start && old.at(-1 - end) === changed.at(-1 - end)) {
    end += 1;
  }
  const a = old.slice(start, old.length - end);
  const b = changed.slice(start, changed.length - end);
  if (a.length * b.length > MOST_PAIRS) {
    return [{ from: start, to: start + a.length, items: b }];
  }

  const common = commonLengths(a, b);
  /** @type {Hunk[]} */
  const found = [];
  /** @type {Hunk | undefined} */
  let open;
  for (let i = 0, j = 0; i < a.length || j < b.length;) {
    if (a[i] === b[j]) {
      open = undefined;
      i += 1;
      j += 1;
      continue;
    }
    if (!open) {
      open = { from: start + i, to: start + i, items: [] };
      found.push(open);
    }
    const item = b[j];
    if (item === undefined || (i < a.length && common(i + 1, j) >= common(i, j + 1))) {
      open.to += 1;
      i += 1;
    } else {
      open.items.push(item);
      j += 1;
    }
  }
  return found;
}

/**
 * Gives how many items `a` from `i` on has in common with `b` from `j` on.
 * @param {string[]} a
 * @param {string[]} b
 */
function commonLengths(a, b) {
  const width = b.length + 1;
  const table = new Uint16Array((a.length + 1) * width);
  /** @type {(i: number, j: number) => number} */
  const at = (i, j) => table[i * width + j] ?? 0;
  for (let i = a.length - 1; i >= 0; i -= 1) {
    for (let j = b.length - 1; j >= 0; j -= 1) {
      table[i * width + j] =
        a[i] === b[j] ? at(i + 1, j + 1) + 1 : Math.max(at(i + 1, j), at(i, j + 1));
    }
  }
  return at;
}
