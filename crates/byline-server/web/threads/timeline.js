// Feeds a thread's rows from three sides: pages of history, the stream, and one's own sends.

/** @import { Entry } from "byline-api" */
/** @import { ThreadView } from "./page.js" */
import { explain } from "../api/problem.js";
import { prepareFiles } from "../attachments/files.js";
import { prepareTexts } from "../entries/markdown.js";
import { isShown } from "../entries/renderers.js";
import { namedIn } from "../entries/sentences.js";
import { findCredited } from "../members/credit.js";
import { button, emptyState } from "../page/controls.js";
import { el, fill } from "../page/dom.js";
import { OpenTurns } from "../turns/open.js";
import { loneBot } from "./direct.js";
import { markAsRead } from "./reading.js";
import { Rows } from "./rows.js";
import { Scroller } from "./scroller.js";

export class Timeline {
  #view;
  #rows;
  #turns;
  #empty;
  #scroller;
  #nearEdge;
  #markRead;
  #earlier = button("button earlier", () => this.#extend("newest"), "Show earlier messages");
  #later = button("button earlier", () => this.#extend("oldest"), "Show later messages");
  #problem = el("p", { class: "problem", role: "alert" });
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  /** @type {Entry[]} What has been heard, and waits its turn. */
  #heard = [];
  #isExtending = false;

  /** @param {ThreadView} view */
  constructor(view) {
    const { workspace, lifetime } = view;
    this.#view = view;
    this.#rows = new Rows(view);
    this.#turns = new OpenTurns(view);
    this.#empty = emptyThread(view);
    this.#scroller = new Scroller(lifetime, this.#rows.element, () => this.showLatest(), {
      above: [this.#earlier, this.#empty],
      below: [this.#later, this.#turns.element, this.#problem],
    });
    this.element = this.#scroller.element;
    this.#markRead = markAsRead(view, () => this.#scroller.lastInSight());
    this.#scroller.viewport.addEventListener("scroll", this.#markRead);
    this.#nearEdge = new IntersectionObserver(
      (sightings) => {
        const edge = sightings.find(({ isIntersecting }) => isIntersecting)?.target;
        return edge && this.#extend(edge === this.#earlier ? "newest" : "oldest");
      },
      { root: this.#scroller.viewport, rootMargin: "400px" },
    );
    lifetime.addEventListener("abort", () => this.#nearEdge.disconnect());
    workspace.stream.entries.listen((entries) => this.#hear(entries), lifetime);
    workspace.outbox.stored.listen((entries) => this.#hear(entries), lifetime);
  }

  /**
   * Resolves once the first page is drawn.
   * @param {string} [entryId] The entry to open at, in place of the end.
   */
  open(entryId) {
    const opening = Promise.all([
      entryId ? this.#loadAround(entryId) : this.#loadEnd(),
      this.#turns.load(),
    ]);
    this.#queue = opening.catch(() => {});
    return opening;
  }

  showLatest() {
    if (this.#view.stretch.newer === null) {
      this.#scroller.showLatest();
    } else {
      this.#inTurn(() => this.#loadEnd());
    }
  }

  /**
   * One change is made at a time, so what is heard during a read is never lost behind it.
   * @param {() => Promise<void>} change
   */
  #inTurn(change) {
    this.#queue = this.#queue.then(change).catch((error) => {
      this.#problem.textContent = explain(error);
    });
  }

  async #loadEnd() {
    const { stretch } = this.#view;
    const page = await this.#read("newest", null);
    stretch.clear();
    stretch.older = page.edge;
    this.#take(page.items, "oldest");
    this.#scroller.showLatest();
  }

  /** @param {string} entryId */
  async #loadAround(entryId) {
    const { workspace, stretch } = this.#view;
    const { seq } = await workspace.api.get(`/entries/${entryId}`);
    const [before, after] = await Promise.all([
      this.#read("newest", seq + 1),
      this.#read("oldest", seq),
    ]);
    stretch.older = before.edge;
    stretch.newer = after.edge;
    this.#take([...before.items, ...after.items], "oldest");
    this.#scroller.reveal(this.#rows.elementOf(entryId));
  }

  /** @param {"newest" | "oldest"} order Reading newest first goes back in time. */
  #extend(order) {
    const { stretch } = this.#view;
    const side = order === "newest" ? "older" : "newer";
    if (this.#isExtending) {
      return;
    }
    this.#isExtending = true;
    this.#inTurn(async () => {
      try {
        if (stretch[side] !== null) {
          const page = await this.#read(order, stretch[side]);
          stretch[side] = page.edge;
          this.#take(page.items, order);
        }
      } finally {
        this.#isExtending = false;
      }
    });
  }

  /** @param {Entry[]} entries */
  #hear(entries) {
    const own = entries.filter(({ threadId }) => threadId === this.#view.thread.id);
    if (own.length > 0 && this.#heard.length === 0) {
      this.#inTurn(() => this.#addHeard());
    }
    this.#heard.push(...own);
  }

  async #addHeard() {
    const { stretch } = this.#view;
    const entries = this.#heard.splice(0);
    const isNews = entries.some((entry) => isShown(entry) && !stretch.get(entry.id));
    await this.#prepare(entries.filter((entry) => stretch.covers(entry)));
    this.#take(entries, this.#scroller.isFollowing ? "oldest" : "newest");
    // An answer takes the place of its draft in the same frame.
    this.#turns.hear(entries);
    if (isNews) {
      this.#scroller.grewBelow();
    }
  }

  /**
   * @param {"newest" | "oldest"} order
   * @param {number | null} from A thread's cursor is the seq of the last entry that was read.
   */
  async #read(order, from) {
    const { workspace, thread } = this.#view;
    const query = { order, after: from === null ? null : String(from) };
    const { items, next = null } = await workspace.api.get(`/threads/${thread.id}/entries`, query);
    await this.#prepare(items);
    return { items, edge: next === null ? null : Number(next) };
  }

  /**
   * A row is drawn whole or not yet, so that nothing moves under the reader.
   * @param {Entry[]} entries
   */
  #prepare(entries) {
    const { workspace } = this.#view;
    const names = findCredited(workspace, [...entries, ...entries.flatMap(namedIn)]);
    return Promise.all([names, prepareTexts(workspace, entries), prepareFiles(workspace, entries)]);
  }

  /**
   * @param {Entry[]} entries
   * @param {"oldest" | "newest"} spare
   */
  #take(entries, spare) {
    const { stretch, ratings, lifetime } = this.#view;
    if (lifetime.aborted) {
      return;
    }
    stretch.add(entries);
    this.#scroller.keepPlace(() => {
      this.#rows.draw(stretch.rows(spare));
      ratings.hear(entries);
      this.#problem.textContent = "";
      this.#earlier.hidden = stretch.older === null;
      this.#later.hidden = stretch.newer === null;
      this.#turns.element.hidden = stretch.newer !== null;
      this.#empty.hidden = stretch.older !== null || !this.#rows.isEmpty;
      this.#scroller.setReachesEnd(stretch.newer === null);
    });
    this.#markRead();
    // Observing anew reports again, so loading goes on while pages add too little to scroll.
    this.#nearEdge.disconnect();
    this.#nearEdge.observe(this.#earlier);
    this.#nearEdge.observe(this.#later);
  }
}

/** @param {ThreadView} view */
function emptyThread({ workspace, thread, access, lifetime }) {
  const element = el("div", { class: "thread-empty" });
  const command = el("code", {}, `byline run --thread ${thread.id} -- COMMAND`);
  const forWriters =
    "Write the first message below, ask a bot with @, or put an agent to work from your terminal:";
  const forReaders = "Keep this page open, and messages will appear as they are written.";
  const forDirect = loneBot(workspace, thread)
    ? "Only you read this thread. The bot answers every message, and reads all that you can."
    : thread.memberIds && "Only its members read this thread, and nobody can be added.";
  access.mayPost.watch((mayPost) => {
    const advice = forDirect || (mayPost ? forWriters : forReaders);
    fill(element, emptyState("Nothing here yet", advice, mayPost && !forDirect && command));
  }, lifetime);
  return element;
}
