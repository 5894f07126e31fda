/** @import { Entry, InboxItem } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { LiveList } from "../api/live-list.js";
import { ignoreProblem } from "../api/problem.js";
import { backOff } from "../api/retry.js";
import { foldName } from "../markdown/mentions.js";
import { holds } from "../members/roles.js";
import { Channel, Live } from "../page/live.js";
import { applyFact } from "./facts.js";

const PAGE = 100;
const MOST_PAGES_REREAD = 10;
/** How often to look again for an item that the server has yet to file. */
const LOOKS = 8;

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

  /** @param {Pick<Workspace, "api" | "stream" | "me" | "role" | "marks" | "runs">} workspace */
  constructor(workspace) {
    this.#workspace = workspace;
    workspace.stream.entries.listen((entries) => this.#hear(entries));
    this.items.onChange((items) => {
      for (const item of items.filter(({ id }) => !this.#seen.has(id)).reverse()) {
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

  /** @param {string} threadId */
  recheckMentionsIn(threadId) {
    return this.recheck((item) => item.kind === "mention" && item.threadId === threadId);
  }

  /** @param {AbortSignal} lifetime For this long, a refresh reads the further page too. */
  showMore(lifetime) {
    this.#pages += 1;
    lifetime.addEventListener("abort", () => (this.#pages = 1));
    return this.#list.extend(async () => (this.#next ? this.#read(PAGE, this.#next) : []));
  }

  /** @param {InboxItem[]} items Mentions and failed runs. The rest leave when they are decided. */
  async dismiss(items) {
    const { api, marks } = this.#workspace;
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
      marks.refresh(items.flatMap(({ threadId: id }) => (id && marks.of(id).mentions ? id : [])));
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
    const { me, role, runs } = this.#workspace;
    const reader = { id: me.id, isAdmin: holds(role.value, "admin") };
    entries.forEach((entry) => applyFact(this.#list, entry, reader));
    void this.#waitFor(entries.filter((entry) => this.#mayMentionMe(entry)));
    for (const entry of entries.filter(({ payload }) => payload.status === "failed")) {
      const { type, runId } = entry.payload;
      if (type === "signal.rule.finished" && reader.isAdmin) {
        void this.#waitFor([entry]);
      } else if (type === "signal.thread.child_finished") {
        runs
          .find(String(runId))
          .then(({ principalId }) => this.#waitFor(principalId === me.id ? [entry] : []))
          .catch(ignoreProblem);
      }
    }
  }

  /** @param {Entry} entry */
  #mayMentionMe({ authorId, payload: { type, text, attribution } }) {
    const { id, name } = this.#workspace.me;
    if (type !== "chat" || attribution || authorId === id) {
      return false;
    }
    const [, ...afterName] = foldName(String(text)).split(`@${foldName(name)}`);
    return afterName.some((rest) => !/^[a-z0-9]/.test(rest));
  }

  /**
   * A worker files mentions and failures a moment after they are logged, and logs nothing of that.
   * It goes in the log's order, so an entry that it has filed settles those before it.
   * @param {Entry[]} entries
   */
  async #waitFor(entries) {
    const { marks } = this.#workspace;
    /** @param {Entry} entry */
    const isRead = ({ payload, threadId, seq }) => {
      return payload.type === "chat" && seq <= marks.of(threadId ?? "").readSeq;
    };
    let awaited = entries;
    for (let look = 0; look < LOOKS && awaited.length > 0; look += 1) {
      await this.#list.fetch(awaited.map(({ id }) => id)).catch(ignoreProblem);
      const settled = awaited.splice(0, awaited.findLastIndex(({ id }) => this.#seen.has(id)) + 1);
      marks.refresh(settled.flatMap((it) => (it.payload.type === "chat" && it.threadId) || []));
      await backOff(look);
      awaited = awaited.filter((entry) => !isRead(entry));
    }
  }
}
