/** @import { Entry } from "byline-api" */
import { belongsWith, isShown } from "../entries/renderers.js";
import { Channel } from "../page/live.js";

/** The most rows that a page holds. What scrolls further away is read again when it is wanted. */
const MOST_ROWS = 300;
/** How many rows back a tool's result looks for its call. */
const RESULT_REACH = 20;

/** The stretch of a thread that is on the page: unbroken, in the log's order, each entry once. */
export class Stretch {
  /** @type {Channel<string>} The id of an entry that is redacted, on the page or not. */
  redactions = new Channel();
  /** @type {Map<string, Entry>} */
  #entries = new Map();
  /** @type {number | null} The seq to read back from, unless the thread starts here. */
  older = null;
  /** @type {number | null} The seq to read on from, unless the stretch reaches the end. */
  newer = null;
  /** That of the latest entry, with a row or not, before which none is yet to arrive. */
  lastSeq = 0;

  all() {
    return [...this.#entries.values()].sort((a, b) => a.seq - b.seq);
  }

  /** @param {string} id */
  get(id) {
    return this.#entries.get(id);
  }

  /**
   * The entries that share a row with one.
   * @param {Entry} entry
   */
  rowOf(entry) {
    return this.#group().find((row) => row.includes(entry)) ?? [entry];
  }

  /**
   * The seq at which the next row begins, if the page has one.
   * @param {number} seq
   */
  nextRowAfter(seq) {
    return this.#group().find(([first]) => first.seq > seq)?.[0].seq;
  }

  clear() {
    this.#entries.clear();
    this.older = null;
    this.newer = null;
  }

  /** @param {Entry} entry */
  covers({ seq }) {
    return seq >= (this.older ?? 0) && seq <= (this.newer ?? Infinity);
  }

  /** @param {Entry[]} entries */
  add(entries) {
    for (const entry of entries) {
      if (isShown(entry) && !this.#entries.has(entry.id) && this.covers(entry)) {
        this.#entries.set(entry.id, entry);
      }
    }
    for (const { payload, resourceId } of entries) {
      if (payload.type === "signal.entry.redacted") {
        this.#blank(resourceId ?? "");
      }
    }
  }

  /** @param {string} id */
  #blank(id) {
    const entry = this.get(id);
    if (entry && entry.payload.type !== "redacted") {
      this.#entries.set(id, { ...entry, payload: { type: "redacted" } });
    }
    this.redactions.send(id);
  }

  /**
   * Gives the entries of each row, after letting go of any rows too many.
   * @param {"oldest" | "newest"} spare The end that the reader is away from.
   */
  rows(spare) {
    const rows = this.#group();
    const excess = rows.length - MOST_ROWS;
    if (excess > 0) {
      const dropped = spare === "oldest" ? rows.splice(0, excess) : rows.splice(MOST_ROWS);
      dropped.flat().forEach(({ id }) => this.#entries.delete(id));
      if (spare === "oldest") {
        this.older = rows[0]?.[0].seq ?? null;
      } else {
        this.newer = rows.at(-1)?.at(-1)?.seq ?? null;
      }
    }
    return rows;
  }

  #group() {
    /** @type {[Entry, ...Entry[]][]} */
    const rows = [];
    for (const entry of this.all()) {
      // What a tool did is logged between its call and its result.
      const reach = entry.payload.type === "pi.tool_result" ? RESULT_REACH : 1;
      const row = rows.slice(-reach).findLast(([first]) => belongsWith(first, entry));
      if (row) {
        row.push(entry);
      } else {
        rows.push([entry]);
      }
    }
    return rows;
  }
}
