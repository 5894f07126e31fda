/** @import { Entry } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { MOST_READ_ALONE } from "../api/live-list.js";
import { ignoreProblem } from "../api/problem.js";
import { place } from "../page/router.js";
import { lineOf } from "./lineage.js";

/** Of channels, and of direct threads. A quieter one comes back with its next message. */
const MOST = 100;

/** Which threads the sidebar has: the pinned, and the lately active of those that are joined. */
export class JoinedThreads {
  #workspace;
  /** @type {Set<string>} Threads that have stirred, and that may be joined for all the tab knows. */
  #doubtful = new Set();
  /** @type {Promise<unknown>} Work takes turns, so that an old answer never undoes a newer one. */
  #working = Promise.resolve();
  /** @type {Promise<void> | undefined} A refresh that has yet to begin. */
  #refreshing;

  /** @param {Pick<Workspace, "api" | "stream" | "me" | "threads" | "marks">} workspace */
  constructor(workspace) {
    const { stream, threads, marks } = workspace;
    this.#workspace = workspace;
    stream.entries.listen((entries) => entries.forEach((entry) => this.#hear(entry)));
    marks.changes.listen(() => {
      const unknown = marks.chosen().filter((id) => !threads.has(id));
      unknown.forEach((id) => threads.load(id).catch(() => marks.forget([id])));
    });
  }

  all() {
    const { threads, marks } = this.#workspace;
    return marks.chosen().flatMap((id) => {
      const thread = threads.get(id);
      const isAway = lineOf(threads, id).some(({ archived }) => archived) && !marks.of(id).pinned;
      return thread && !thread.runId && !isAway ? thread : [];
    });
  }

  /** Reads them afresh, and forgets any other thread, which may be one that has been lost. */
  refresh() {
    return (this.#refreshing ??= this.#inTurn(async () => {
      const { threads, marks } = this.#workspace;
      this.#refreshing = undefined;
      const before = [...threads.all().flatMap((it) => (it.runId ? [] : it.id)), ...marks.chosen()];
      const listed = await this.#read();
      const onScreen = lineOf(threads, place.value.split("/")[2] ?? "").map(({ id }) => id);
      const missing = before.filter((id) => !listed.has(id) && !onScreen.includes(id));
      marks.forget(missing);
      threads.forget(missing);
      await marks.load(onScreen.filter((id) => !listed.has(id) && marks.has(id)));
    }));
  }

  async #read() {
    const { api, threads, marks } = this.#workspace;
    const ids = new Set();
    await marks.loadListed(async () => {
      const reading = api.get("/recent-threads", { joined: "true", limit: `${MOST}` });
      await threads.take(reading.then(({ items }) => items.map(({ thread }) => thread)));
      const { items } = await reading;
      items.forEach(({ thread }) => ids.add(thread.id));
      return items;
    });
    return ids;
  }

  /** @param {Entry} entry */
  #hear({ payload: { type, attribution }, authorId, resourceId, threadId }) {
    const { me, threads } = this.#workspace;
    const id = resourceId?.startsWith("thr_") ? resourceId : threadId;
    if (!id) {
      return;
    }
    if (/^signal\.thread\.(changed|resolved|reopened|archived)$/.test(type)) {
      return threads.has(id) ? threads.refresh(id) : this.#doubt(id);
    }
    if (/^signal\.(message\.edited|entry\.redacted)$/.test(type)) {
      // A side thread's title may be made of its message, and a run's of its task.
      const quoting = threads.all().filter((it) => {
        return it.rootEntryId === resourceId || (it.runId && it.id === id);
      });
      return quoting.forEach((it) => threads.refresh(it.id));
    }
    const isOwn = type === "signal.thread.created" && authorId === me.id;
    if (isOwn || (type === "chat" && !attribution)) {
      this.#doubt(id);
    }
  }

  /** @param {string} id */
  #doubt(id) {
    const { marks } = this.#workspace;
    if (marks.has(id)) {
      return;
    }
    if (this.#doubtful.size === 0) {
      this.#inTurn(async () => {
        const ids = [...this.#doubtful].filter((id) => !marks.has(id));
        this.#doubtful.clear();
        await (ids.length > MOST_READ_ALONE ? this.#read() : marks.load(ids));
      }).catch(ignoreProblem);
    }
    this.#doubtful.add(id);
  }

  /** @param {() => Promise<void>} work */
  #inTurn(work) {
    const done = this.#working.then(work);
    this.#working = done.catch(() => {});
    return done;
  }
}
