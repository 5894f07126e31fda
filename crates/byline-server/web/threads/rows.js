/** @import { Entry } from "byline-api" */
/** @import { ThreadView } from "./page.js" */
import { continues } from "../entries/byline.js";
import { extendRow, renderEntry } from "../entries/renderers.js";
import { arrange, el } from "../page/dom.js";
import { localDay } from "../page/time.js";
import { isNews } from "./marks.js";

/** @typedef {{entries: Entry[], day: string, element: HTMLElement, end: AbortController}} Row */

/** Draws a thread's rows, leaving alone those that have not changed. */
export class Rows {
  element = el("div", { class: "rows", role: "log", "aria-label": "Messages" });

  #view;
  /** @type {Map<Entry, Row>} By their first entries. */
  #rows = new Map();
  /** @type {Map<string, HTMLElement>} */
  #dayHeadings = new Map();

  newsLine = el("p", { class: "day news" }, "New");
  /** @type {number} What follows this seq was unread when the thread was opened, or is marked so. */
  readSeq;

  /** @param {ThreadView} view */
  constructor(view) {
    const { readSeq, unread } = view.workspace.marks.of(view.thread.id);
    this.#view = view;
    this.readSeq = unread > 0 ? readSeq : Infinity;
    view.lifetime.addEventListener("abort", () => this.#rows.forEach(({ end }) => end.abort()));
  }

  get isEmpty() {
    return this.#rows.size === 0;
  }

  /** @param {string} entryId */
  elementOf(entryId) {
    const holds = (/** @type {Row} */ row) => row.entries.some(({ id }) => id === entryId);
    return [...this.#rows.values()].find(holds)?.element;
  }

  /** @param {[Entry, ...Entry[]][]} groups The entries of each row. */
  draw(groups) {
    const rows = new Map(groups.map((entries) => [entries[0], this.#rowOf(entries)]));
    this.#rows.forEach((row, first) => rows.get(first) === row || row.end.abort());
    this.#rows = rows;

    const headings = new Map();
    const elements = [];
    const firstUnread = groups.find(([entry]) => this.#isNews(entry))?.[0];
    /** @type {Row | undefined} */
    let previous;
    for (const [first, row] of rows) {
      const { day, element } = row;
      const earlier = previous?.day === day && first !== firstUnread && previous.entries[0];
      element.classList.toggle("continued", Boolean(earlier && continues(earlier, first)));
      previous = row;
      if (!headings.has(day)) {
        headings.set(day, this.#dayHeadings.get(day) ?? el("h3", { class: "day" }, day));
        elements.push(headings.get(day));
      }
      if (first === firstUnread) {
        elements.push(this.newsLine);
      }
      elements.push(element);
    }
    this.#dayHeadings = headings;
    arrange(this.element, elements);
  }

  /** @param {Entry} entry */
  #isNews(entry) {
    return entry.seq > this.readSeq && isNews(entry, this.#view.workspace.me.id);
  }

  /** @param {[Entry, ...Entry[]]} entries */
  #rowOf(entries) {
    const kept = this.#rows.get(entries[0]);
    const holds = kept?.entries.every((entry, index) => entry === entries[index]);
    const row = kept && holds ? kept : this.#newRow(entries[0]);
    for (const entry of entries.slice(row.entries.length)) {
      row.entries.push(entry);
      extendRow(row.element, entry);
    }
    return row;
  }

  /**
   * A row has a lifetime of its own, so that what it listens to ends when it leaves the page.
   * @param {Entry} entry
   * @returns {Row}
   */
  #newRow(entry) {
    const end = new AbortController();
    const element = renderEntry(entry, { ...this.#view, lifetime: end.signal });
    return { entries: [entry], day: localDay(entry.ts), element, end };
  }
}
