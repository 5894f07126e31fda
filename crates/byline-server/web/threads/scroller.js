/** @import { Child } from "../page/dom.js" */
import { button } from "../page/controls.js";
import { el, fill } from "../page/dom.js";
import { icon } from "../page/icon.js";

/** Within this many pixels of the end, a reader counts as being at it. */
const SLACK = 48;

/** Follows the end of a thread, unless the reader has scrolled away to read something. */
export class Scroller {
  isFollowing = true;

  #rows;
  #jump;
  #reachesEnd = true;
  #hasNews = false;
  #lastTop = 0;
  /** @type {HTMLElement | undefined} A row to hold near the top, until the reader scrolls. */
  #revealed;

  /**
   * @param {AbortSignal} lifetime
   * @param {HTMLElement} rows
   * @param {() => void} onJump
   * @param {{above: Child[], below: Child[]}} around
   */
  constructor(lifetime, rows, onJump, { above, below }) {
    const content = el("div", { class: "scroller-content" }, ...above, rows, ...below);
    this.#rows = rows;
    this.#jump = button("button jump", onJump);
    this.viewport = el(
      "section",
      { class: "scroller", tabindex: "0", "aria-label": "Thread", onscroll: () => this.#moved() },
      content,
    );
    this.element = el("div", { class: "timeline" }, this.viewport, this.#jump);

    const sizes = new ResizeObserver(() => this.#resized());
    sizes.observe(content);
    sizes.observe(this.viewport);
    lifetime.addEventListener("abort", () => sizes.disconnect());
  }

  showLatest() {
    this.#follow();
    this.#scrollTo(this.viewport.scrollHeight);
  }

  /** @param {HTMLElement | undefined} row It is brought into view once the page has a size. */
  reveal(row) {
    this.#revealed = row;
    this.isFollowing = !row && this.#reachesEnd;
    if (this.viewport.isConnected) {
      this.#resized();
    }
  }

  /** @param {boolean} reachesEnd Whether the last row is the thread's last. */
  setReachesEnd(reachesEnd) {
    this.#reachesEnd = reachesEnd;
    this.isFollowing &&= reachesEnd;
    this.#drawJump();
  }

  /**
   * Changes the rows, leaving what is being read where it is.
   * @param {() => void} change
   */
  keepPlace(change) {
    const { top } = this.viewport.getBoundingClientRect();
    const marks = [...this.#rows.querySelectorAll(":scope > [data-seq]")]
      .map((row) => ({ row, box: row.getBoundingClientRect() }))
      .filter(({ box }) => box.bottom > top);
    const { scrollHeight, scrollTop } = this.viewport;
    change();
    const mark = marks.find(({ row }) => row.isConnected);
    if (mark) {
      const shift = mark.row.getBoundingClientRect().top - mark.box.top;
      this.#scrollTo(this.viewport.scrollTop + shift);
    } else {
      this.#scrollTo(scrollTop + this.viewport.scrollHeight - scrollHeight);
    }
  }

  /** The seqs of the rows that are on the screen, even in part. */
  inSight() {
    const { top, bottom } = this.viewport.getBoundingClientRect();
    return [...this.#rows.querySelectorAll(":scope > [data-seq]")].flatMap((row) => {
      const box = row.getBoundingClientRect();
      return box.top < bottom && box.bottom > top ? Number(row.getAttribute("data-seq")) : [];
    });
  }

  grewBelow() {
    this.#hasNews = !this.isFollowing;
    this.#drawJump();
  }

  #follow() {
    this.isFollowing = true;
    this.#hasNews = false;
    this.#revealed = undefined;
    this.#drawJump();
  }

  #drawJump() {
    const label = this.#hasNews ? "New messages" : "Go to the latest";
    const { scrollHeight, scrollTop, clientHeight } = this.viewport;
    const isFar = !this.isFollowing && scrollHeight - scrollTop > 2 * clientHeight;
    this.#jump.hidden = this.#reachesEnd && !this.#hasNews && !isFar;
    if (this.#jump.textContent !== label) {
      fill(this.#jump, icon("down"), label);
    }
  }

  /** @param {number} top */
  #scrollTo(top) {
    // Even a move to the same place would stop a scroll that is under way.
    if (Math.abs(top - this.viewport.scrollTop) >= 1) {
      this.viewport.scrollTop = top;
      this.#lastTop = this.viewport.scrollTop;
    }
  }

  #resized() {
    if (this.#revealed) {
      this.#scrollTo(this.#revealed.offsetTop - this.viewport.clientHeight / 4);
      this.#moved();
    } else if (this.isFollowing) {
      this.showLatest();
    }
  }

  #moved() {
    const { scrollHeight, scrollTop, clientHeight } = this.viewport;
    if (scrollTop !== this.#lastTop) {
      this.#revealed = undefined;
    }
    if (scrollHeight - scrollTop - clientHeight < SLACK && this.#reachesEnd) {
      this.#follow();
    } else if (scrollTop < this.#lastTop) {
      // New content also leaves the end behind, so only a move upwards is the reader's doing.
      this.isFollowing = false;
    }
    this.#lastTop = scrollTop;
    this.#drawJump();
  }
}
