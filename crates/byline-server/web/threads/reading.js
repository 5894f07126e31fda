/** @import { ThreadView } from "./page.js" */
import { ignoreProblem } from "../api/problem.js";
import { button } from "../page/controls.js";
import { attempt } from "../page/dialog.js";
import { el } from "../page/dom.js";
import { MOST_UNREAD, isNews } from "./marks.js";

const PAUSE = 300;

/**
 * The unread messages of a thread that are on its page, and whether more come before those.
 * @param {ThreadView} view
 */
export function unreadOnPage({ workspace: { marks, me }, thread, stretch }) {
  const { readSeq, unread } = marks.of(thread.id);
  const entries = stretch.all().filter((entry) => entry.seq > readSeq && isNews(entry, me.id));
  const areAllHere = entries.length >= unread && unread < MOST_UNREAD;
  return { entries, hasEarlier: !areAllHere && (stretch.older ?? 0) > readSeq };
}

/**
 * Marks as read what has been on the screen while its reader was looking. A mark is one place in a
 * thread, so it never passes a message that they have jumped over.
 */
export class Reading {
  #view;
  #inSight;
  /** @type {{from: number, to: number} | undefined} The seqs of an unbroken run of seen rows. */
  #seen;
  #lastSaid = "";
  #isBusy = false;
  /** What the reader has marked unread stays so while they are here, unless they mark it read. */
  #isHeld = false;

  /**
   * @param {ThreadView} view
   * @param {() => number[]} inSight
   * @param {() => void} showFirstUnread
   */
  constructor(view, inSight, showFirstUnread) {
    const { workspace, thread, lifetime } = view;
    const { marks, inbox } = workspace;
    this.#view = view;
    this.#inSight = inSight;
    const readAll = () => attempt("It was not marked as read", () => marks.readAll(thread.id));
    this.element = el(
      "div",
      { class: "passed", hidden: true },
      button("", showFirstUnread, "Unread messages above"),
      button("", readAll, "Mark as read"),
    );
    addEventListener("focus", () => this.check(), { signal: lifetime });
    let wasUnread = false;
    marks.changes.listen(() => {
      const isUnread = marks.of(thread.id).unread > 0;
      this.#isHeld &&= isUnread || !wasUnread;
      wasUnread = isUnread;
      void this.check();
    }, lifetime);
    inbox.onChange(() => this.check(), lifetime);
    view.unread.listen((unreadFrom) => {
      this.#isHeld = true;
      void attempt("It was not marked unread", () => marks.change(thread.id, { unreadFrom }));
    }, lifetime);
  }

  /** To be called when what is on the screen may have changed. */
  async check() {
    this.#look();
    if (this.#isBusy) {
      return;
    }
    this.#isBusy = true;
    do {
      await new Promise((resolve) => setTimeout(resolve, PAUSE));
      this.#look();
    } while (!this.#view.lifetime.aborted && (await this.#mark().catch(ignoreProblem)));
    this.#isBusy = false;
  }

  #look() {
    const seqs = document.hasFocus() ? this.#inSight() : [];
    if (seqs.length === 0) {
      return;
    }
    const { stretch } = this.#view;
    const all = stretch.all().map(({ seq }) => seq);
    const [first, last] = [Math.min(...seqs), Math.max(...seqs)];
    // What has no row of its own is seen with the rows beside it.
    const from = (all.findLast((seq) => seq < first) ?? (stretch.older ? first - 1 : 0)) + 1;
    const end = stretch.newer === null ? stretch.lastSeq : last;
    const next = stretch.nextRowAfter(last);
    const to = Math.min(next ? next - 1 : end, stretch.lastSeq);
    const seen = this.#seen;
    const joins = seen && from <= seen.to + 1 && to >= seen.from - 1;
    this.#seen = joins
      ? { from: Math.min(from, seen.from), to: Math.max(to, seen.to) }
      : { from, to };
  }

  async #mark() {
    const { workspace, thread } = this.#view;
    const { marks, inbox } = workspace;
    const { from, to } = this.#seen ?? { from: 0, to: 0 };
    const { readSeq, unread, mentions } = marks.of(thread.id);
    const { entries, hasEarlier } = unreadOnPage(this.#view);
    const hasJumped = unread > 0 && (hasEarlier || entries.some(({ seq }) => seq < from));
    this.element.hidden = !hasJumped || !this.#seen || this.#isHeld;

    const advances = !hasJumped && unread > 0 && to > readSeq;
    const waiting = inbox.leavingWhenSeen(thread.id).map(({ id }) => id);
    const said = JSON.stringify([from, to, advances, mentions, waiting]);
    const isNeeded = advances || mentions + waiting.length > 0;
    const mayMark = this.#seen && document.hasFocus() && !this.#isHeld && !marks.areForbidden;
    if (!isNeeded || !mayMark || said === this.#lastSaid) {
      return false;
    }
    // Unread from beyond the end leaves the mark wherever it is by then.
    const unreadFrom = hasJumped ? Number.MAX_SAFE_INTEGER : undefined;
    await marks.change(thread.id, { seenFrom: from, readSeq: to, unreadFrom });
    this.#lastSaid = said;
    return true;
  }
}
