// Feeds a thread's rows from three sides: pages of history, the stream, and one's own sends.

/** @import { Entry } from "byline-api" */
/** @import { ThreadView } from "./page.js" */
import { explain } from "../api/problem.js";
import { prepareEntries } from "../entries/prepare.js";
import { isShown } from "../entries/renderers.js";
import { button, emptyState } from "../page/controls.js";
import { el, fill } from "../page/dom.js";
import { OpenTurns } from "../turns/open.js";
import { loneBot } from "./direct.js";
import { Reading, unreadOnPage } from "./reading.js";
import { RootMessage } from "./root.js";
import { Rows } from "./rows.js";
import { Scroller } from "./scroller.js";

export class Timeline {
  #view;
  #rows;
  #turns;
  #empty;
  #scroller;
  #nearEdge;
  #reading;
  #root;
  #earlier = button("button earlier", () => this.#extend("newest"), "Show earlier messages");
  #later = button("button earlier", () => this.#extend("oldest"), "Show later messages");
  #problem = el("p", { class: "problem", role: "alert" });
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  /** @type {Entry[]} What has been heard, and waits its turn. */
  #heard = [];
  /** @type {Set<string>} The messages that have been amended, and wait to be read again. */
  #amended = new Set();
  /** @type {WeakSet<Entry>} One's own sends, which may come ahead of what the stream has. */
  #early = new WeakSet();
  #isExtending = false;

  /** @param {ThreadView} view */
  constructor(view) {
    const { workspace, lifetime } = view;
    this.#view = view;
    this.#rows = new Rows(view);
    this.#turns = new OpenTurns(view);
    this.#empty = emptyThread(view);
    this.#root = new RootMessage(view);
    this.#scroller = new Scroller(lifetime, this.#rows.element, () => this.showLatest(), {
      above: [this.#root.element, this.#earlier, this.#empty],
      below: [this.#later, this.#turns.element, this.#problem],
    });
    this.element = this.#scroller.element;
    const showUnread = () => this.#inTurn(() => this.#showFirstUnread());
    this.#reading = new Reading(view, () => this.#scroller.inSight(), showUnread);
    this.element.append(this.#reading.element);
    this.#scroller.viewport.addEventListener("scroll", () => this.#reading.check());
    view.unread.listen((seq) => {
      this.#rows.readSeq = seq - 1;
      this.#take([], "oldest");
    }, lifetime);
    this.#nearEdge = new IntersectionObserver(
      (sightings) => {
        const edge = sightings.find(({ isIntersecting }) => isIntersecting)?.target;
        return edge && this.#extend(edge === this.#earlier ? "newest" : "oldest");
      },
      { root: this.#scroller.viewport, rootMargin: "400px" },
    );
    lifetime.addEventListener("abort", () => this.#nearEdge.disconnect());
    workspace.stream.entries.listen((entries) => this.#hear(entries), lifetime);
    workspace.outbox.stored.listen((entries) => {
      entries.forEach((entry) => this.#early.add(entry));
      this.#hear(entries);
    }, lifetime);
  }

  /**
   * Resolves once the first page is drawn.
   * @param {string} [entryId] The entry to open at, in place of the first unread or the end.
   */
  open(entryId) {
    const opening = Promise.all([
      entryId ? this.#showEntry(entryId) : this.#loadEnd().then(() => this.#showFirstUnread()),
      this.#turns.load(),
      this.#root.load(),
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
  async #showEntry(entryId) {
    await this.#loadAround((await this.#view.workspace.api.get(`/entries/${entryId}`)).seq);
    const row = this.#rows.elementOf(entryId);
    row?.classList.add("revealed");
    this.#scroller.reveal(row);
  }

  async #showFirstUnread() {
    const { workspace, thread } = this.#view;
    const { readSeq, unread } = workspace.marks.of(thread.id);
    if (unread === 0) {
      return;
    }
    this.#rows.readSeq = readSeq;
    if (unreadOnPage(this.#view).hasEarlier) {
      await this.#loadAround(readSeq);
    } else {
      this.#take([], "oldest");
    }
    const { newsLine, element } = this.#rows;
    // The first unread message may lie beyond a page of other entries.
    const target = element.contains(newsLine) ? newsLine : element.lastElementChild;
    this.#scroller.reveal(/** @type {HTMLElement | null} */ (target) ?? undefined);
  }

  /** @param {number} seq */
  async #loadAround(seq) {
    const { stretch } = this.#view;
    const [before, after] = await Promise.all([
      this.#read("newest", seq + 1),
      this.#read("oldest", seq),
    ]);
    stretch.clear();
    stretch.older = before.edge;
    stretch.newer = after.edge;
    this.#take([...before.items, ...after.items], "oldest");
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
    const { thread, stretch, messages } = this.#view;
    const wasIdle = this.#heard.length + this.#amended.size === 0;
    this.#heard.push(...entries.filter(({ threadId }) => threadId === thread.id));
    for (const entry of entries) {
      const id = messages.changedBy(entry);
      if (id && (entry.threadId === thread.id || messages.get(id) || stretch.get(id))) {
        this.#amended.add(id);
      }
    }
    if (wasIdle && this.#heard.length + this.#amended.size > 0) {
      this.#inTurn(() => this.#addHeard());
    }
  }

  async #addHeard() {
    const { stretch, messages } = this.#view;
    const entries = this.#heard.splice(0);
    const ids = [...this.#amended];
    this.#amended.clear();
    const isNews = entries.some((entry) => isShown(entry) && !stretch.get(entry.id));
    const covered = entries.filter((entry) => stretch.covers(entry));
    const shown = [...stretch.all(), ...covered, ...this.#root.entries];
    const amended = shown.filter(({ id }) => ids.includes(id));
    // A message that is not on the page may still be quoted in a reply.
    const quoted = ids.filter((id) => messages.get(id) && !amended.some((it) => it.id === id));
    await Promise.all([prepareEntries(this.#view, covered, amended), messages.load(quoted)]);
    this.#take(entries, this.#scroller.isFollowing ? "oldest" : "newest", ids);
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
    items.forEach((entry) => this.#view.messages.changedBy(entry));
    await prepareEntries(this.#view, items, items);
    return { items, edge: next === null ? null : Number(next) };
  }

  /**
   * @param {Entry[]} entries
   * @param {"oldest" | "newest"} spare
   * @param {string[]} [amended] The ids of messages that are to be drawn again.
   */
  #take(entries, spare, amended = []) {
    const { stretch, messages, ratings, lifetime } = this.#view;
    if (lifetime.aborted) {
      return;
    }
    stretch.add(entries);
    for (const { seq } of entries.filter((entry) => !this.#early.has(entry))) {
      stretch.lastSeq = Math.max(stretch.lastSeq, seq);
    }
    this.#scroller.keepPlace(() => {
      this.#rows.draw(stretch.rows(spare));
      ratings.hear(entries);
      amended.forEach((id) => messages.changes.send(id));
      this.#root.element.hidden = stretch.older !== null;
      this.#problem.textContent = "";
      this.#earlier.hidden = stretch.older === null;
      this.#later.hidden = stretch.newer === null;
      this.#turns.element.hidden = stretch.newer !== null;
      this.#empty.hidden = stretch.older !== null || !this.#rows.isEmpty;
      this.#scroller.setReachesEnd(stretch.newer === null);
    });
    void this.#reading.check();
    // Observing anew reports again, so loading goes on while pages add too little to scroll.
    this.#nearEdge.disconnect();
    this.#nearEdge.observe(this.#earlier);
    this.#nearEdge.observe(this.#later);
  }
}

/** @param {ThreadView} view */
function emptyThread({ workspace, thread, access, lifetime }) {
  if (thread.rootEntryId) {
    return el("p", { class: "hint no-replies" }, "No replies yet.");
  }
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
