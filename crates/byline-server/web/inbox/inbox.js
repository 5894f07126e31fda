/** @import { Entry, InboxItem } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { LiveList } from "../api/live-list.js";
import { ignoreProblem } from "../api/problem.js";
import { holds } from "../members/roles.js";
import { Channel, Live } from "../page/live.js";
import { applyFact } from "./facts.js";
import { isAddressed, mayDismiss } from "./items.js";

const PAGE = 100;
const MOST_PAGES_REREAD = 10;

/** The newest of what waits for the signed-in person. */
export class Inbox {
  /** @type {Channel<InboxItem>} What has come since the tab opened. */
  arrivals = new Channel();
  hasMore = new Live(false);

  #workspace;
  /** @type {LiveList<InboxItem>} */
  #list = new LiveList({
    readAll: () => this.#read(Math.min(this.#pages, MOST_PAGES_REREAD) * PAGE, null),
    readOne: (id) => this.#workspace.api.get(`/inbox/${id}`),
    // Entries' ids sort as the log does.
    order: (a, b) => (a.id < b.id ? 1 : -1),
  });
  items = this.#list.items;
  #pages = 1;
  /** @type {string | null} */
  #next = null;
  /** @type {string | undefined} The id at which the pages that have been read end. */
  #edge;
  /** @type {Set<string>} */
  #seen = new Set();

  /** @param {Pick<Workspace, "api" | "stream" | "me" | "role" | "marks" | "threads">} workspace */
  constructor(workspace) {
    this.#workspace = workspace;
    workspace.stream.entries.listen((entries) => this.#hear(entries));
    workspace.stream.hints.listen(({ type }) => type === "inbox" && this.refresh());
    let before = this.items.value;
    this.items.onChange((items) => {
      const arrived = items.filter(({ id }) => !this.#seen.has(id));
      const left = before.filter((item) => !items.some(({ id }) => id === item.id));
      this.#recount(arrived, left);
      before = items;
      for (const item of arrived.reverse()) {
        this.#seen.add(item.id);
        this.arrivals.send(item);
      }
      if (items.length === 0 && this.hasMore.value) {
        void this.refresh();
      }
    });
  }

  /**
   * Calls `draw` after every change.
   * @param {() => void} draw
   * @param {AbortSignal} lifetime
   */
  onChange(draw, lifetime) {
    this.items.onChange(draw, lifetime);
    this.hasMore.onChange(draw, lifetime);
  }

  refresh() {
    return this.#list.refresh().catch(ignoreProblem);
  }

  /** @param {(item: InboxItem) => boolean} test Picks those that may have left with no fact. */
  recheck(test) {
    return this.#list.reread(test).catch(ignoreProblem);
  }

  /**
   * The items that leave once their place in a thread has been on the screen.
   * @param {string} threadId
   */
  leavingWhenSeen(threadId) {
    return this.items.value.filter((item) => {
      return item.threadId === threadId && mayDismiss(item) && item.kind !== "failed_run";
    });
  }

  /** @param {AbortSignal} lifetime For this long, a refresh reads the further page too. */
  showMore(lifetime) {
    this.#pages += 1;
    lifetime.addEventListener("abort", () => (this.#pages = 1));
    return this.#list.extend(async () => (this.#next ? this.#read(PAGE, this.#next) : []));
  }

  /** @param {InboxItem[]} items None of them waits for a decision. */
  async dismiss(items) {
    const { api } = this.#workspace;
    const gone = new Set();
    try {
      for (const { id } of items) {
        // One that another tab has dismissed is gone just the same.
        await api.delete(`/inbox/${id}`).catch((error) => {
          return error.status === 404 || Promise.reject(error);
        });
        gone.add(id);
      }
    } finally {
      await this.#list.remove(({ id }) => gone.has(id)).catch(ignoreProblem);
    }
  }

  /**
   * @param {number} limit
   * @param {string | null} after
   */
  async #read(limit, after) {
    const query = { limit: String(limit), after };
    const { items, next = null } = await this.#workspace.api.get("/inbox", query);
    // What only moves up from a later page has not arrived.
    const old = items.filter(({ id }) => this.#edge === undefined || id < this.#edge);
    old.forEach(({ id }) => this.#seen.add(id));
    this.#edge = (next && items.at(-1)?.id) || "";
    this.#next = next;
    this.hasMore.set(next !== null);
    return items;
  }

  /** @param {Entry[]} entries */
  #hear(entries) {
    const { me, role, threads } = this.#workspace;
    const reader = { id: me.id, isAdmin: holds(role.value, "admin"), threads };
    entries.forEach((entry) => applyFact(this.#list, entry, reader));
  }

  /**
   * Reads again the marks whose counts an item has put out of date, by coming or by leaving.
   * @param {InboxItem[]} arrived
   * @param {InboxItem[]} left
   */
  #recount(arrived, left) {
    const { marks } = this.#workspace;
    const counted = left.filter(({ threadId }) => marks.of(threadId ?? "").mentions > 0);
    const changed = [...arrived, ...counted].filter(isAddressed);
    marks.refresh(changed.flatMap(({ threadId }) => threadId ?? []));
  }
}
