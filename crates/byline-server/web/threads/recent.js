/** @import { Entry, Thread } from "byline-api" */
/** @import { Query } from "../api/client.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { MOST_READ_ALONE } from "../api/live-list.js";
import { ignoreProblem } from "../api/problem.js";
import { Live } from "../page/live.js";
import { place } from "../page/router.js";
import { rootOf, topLevel } from "./lineage.js";

const FIRST_PAGE = { limit: "100" };
/** How many threads beyond the first page a returning tab asks about. */
const MOST_CHECKED = 20;

/** Which threads the sidebar has: the pinned, the lately active, and any that has come up since. */
export class RecentThreads {
  /** Where the next page begins, if there is one. */
  next = new Live(/** @type {string | null} */ (null));

  #workspace;
  /** @type {Set<string>} Those that were last found beyond the first page. */
  #older = new Set();
  /** @type {Map<string, boolean>} Those to read, each with whether to if it is known by then. */
  #joining = new Map();
  /** @type {Promise<unknown>} Work takes turns, so that an old answer never undoes a newer one. */
  #working = Promise.resolve();

  /** @param {Pick<Workspace, "api" | "stream" | "me" | "threads" | "marks">} workspace */
  constructor(workspace) {
    this.#workspace = workspace;
    workspace.stream.entries.listen((entries) => entries.forEach((entry) => this.#hear(entry)));
  }

  /** Newest first. A thread waits for its mark, so that no row shows a wrong count. */
  all() {
    const { threads, marks } = this.#workspace;
    return topLevel(threads.all()).filter(({ id }) => marks.has(id));
  }

  /** Keeps only the first page, the pinned threads and the one on screen. */
  reset() {
    return this.#inTurn(async () => this.#dropMissing(await this.#readFirstPage()));
  }

  /**
   * Finds out what no entry tells: what was read elsewhere, and which threads have been lost.
   * @param {boolean} mayReset Whether to reset, if there are too many threads to ask about.
   */
  catchUp(mayReset) {
    return this.#inTurn(async () => {
      const page = await this.#readFirstPage();
      const doubtful = page.missing.filter((thread) => this.#isInDoubt(thread));
      const isTooMany = doubtful.length > MOST_CHECKED;
      if (page.next === null || (isTooMany && mayReset)) {
        await this.#dropMissing(page);
      } else if (!isTooMany) {
        await this.#check(doubtful.map(({ id }) => id));
      }
    });
  }

  showMore() {
    return this.#inTurn(async () => {
      const before = this.all().length;
      // A page may hold only threads that have joined already.
      while (this.next.value !== null && this.all().length <= before) {
        const { ids, next } = await this.#read({ ...FIRST_PAGE, after: this.next.value });
        ids.forEach((id) => this.#older.add(id));
        this.next.set(next);
      }
    });
  }

  /** @param {Entry} entry */
  #hear({ payload: { type, principalId }, resourceId, threadId }) {
    const { me, threads } = this.#workspace;
    const id = resourceId?.startsWith("thr_") ? resourceId : threadId;
    if (!id) {
      return;
    }
    if (type.startsWith("signal.access.")) {
      if (principalId === me.id) {
        this.#join(id, true);
      }
    } else if (/^signal\.thread\.(changed|resolved|reopened)$/.test(type)) {
      if (this.#knows(id)) {
        threads.refresh(id);
      } else {
        this.#join(id, true);
      }
    } else if (/^(chat$|signal\.)/.test(type) && !this.#knows(id)) {
      this.#join(id, false);
    }
  }

  /** @param {string} id */
  #knows(id) {
    const { threads, marks } = this.#workspace;
    const thread = threads.get(id);
    return Boolean(thread && (thread.runId || marks.has(id)));
  }

  /**
   * @param {string} id
   * @param {boolean} hasChanged
   */
  #join(id, hasChanged) {
    if (this.#joining.size === 0) {
      this.#inTurn(() => this.#readJoining()).catch(ignoreProblem);
    }
    this.#joining.set(id, hasChanged || Boolean(this.#joining.get(id)));
  }

  async #readJoining() {
    const { threads, marks } = this.#workspace;
    const joining = [...this.#joining];
    this.#joining.clear();
    let ids = joining.flatMap(([id, hasChanged]) => (hasChanged || !this.#knows(id) ? id : []));
    if (ids.length > MOST_READ_ALONE) {
      const page = await this.#read(FIRST_PAGE);
      ids = ids.filter((id) => !page.ids.has(id));
      if (ids.splice(MOST_READ_ALONE).length > 0) {
        // Those that are left out lie between this page and the one that was to come next.
        this.next.set(page.next);
      }
    }
    const found = await Promise.all(ids.map((id) => threads.load(id).catch(ignoreProblem)));
    await marks.load(found.flatMap((thread) => (thread && !thread.runId ? thread.id : [])));
  }

  /** Also gives the threads that the tab knew, and that are neither on that page nor pinned. */
  async #readFirstPage() {
    const before = topLevel(this.#workspace.threads.all());
    const { ids, next } = await this.#read(FIRST_PAGE, { pinned: "true" });
    ids.forEach((id) => this.#older.delete(id));
    return { next, missing: before.filter(({ id }) => !ids.has(id)) };
  }

  /** @param {Query[]} queries The cursor that it gives is the first one's. */
  async #read(...queries) {
    const { api, threads, marks } = this.#workspace;
    /** @type {Set<string>} */
    const ids = new Set();
    let next = /** @type {string | null} */ (null);
    await marks.loadListed(async () => {
      const reading = Promise.all(queries.map((query) => api.get("/recent-threads", query)));
      const listing = reading.then((pages) => pages.flatMap(({ items }) => items));
      await threads.take(listing.then((items) => items.map(({ thread }) => thread)));
      next = (await reading)[0]?.next ?? null;
      (await listing).forEach(({ thread }) => ids.add(thread.id));
      return listing;
    });
    return { ids, next };
  }

  /**
   * Whether a thread that is not on the first page may be lost, or have another mark by now.
   * @param {Thread} thread
   */
  #isInDoubt({ id, private: isPrivate }) {
    const { marks } = this.#workspace;
    const isMarked = marks.hasNews(id) || marks.of(id).pinned;
    return isPrivate || isMarked || !this.#older.has(id) || id === this.#onScreen();
  }

  #onScreen() {
    return rootOf(this.#workspace.threads, place.value.split("/")[2] ?? "");
  }

  /** @param {{next: string | null, missing: Thread[]}} firstPage */
  async #dropMissing({ next, missing }) {
    const ids = missing.map(({ id }) => id);
    // If there is no further page, what is missing is lost.
    const kept = ids.filter((id) => next !== null && id === this.#onScreen());
    this.#forget(ids.filter((id) => !kept.includes(id)));
    this.next.set(next);
    await this.#check(kept);
  }

  /**
   * A thread's mark also tells whether it is still open to the reader.
   * @param {string[]} ids
   */
  async #check(ids) {
    const { threads, marks } = this.#workspace;
    const marked = ids.filter((id) => marks.has(id) && !marks.areForbidden);
    ids.filter((id) => !marked.includes(id)).forEach((id) => threads.refresh(id));
    ids.forEach((id) => this.#older.add(id));
    this.#forget(await marks.load(marked));
  }

  /** @param {string[]} ids */
  #forget(ids) {
    ids.forEach((id) => this.#older.delete(id));
    this.#workspace.marks.forget(ids);
    this.#workspace.threads.forget(ids);
  }

  /** @param {() => Promise<void>} work */
  #inTurn(work) {
    const done = this.#working.then(work);
    this.#working = done.catch(() => {});
    return done;
  }
}
