/** @import { Entry, Mark, MarkChange } from "byline-api" */
/** @import { Api } from "../api/client.js" */
/** @import { Stream } from "../api/stream.js" */
import { Problem, ignoreProblem } from "../api/problem.js";
import { Channel } from "../page/live.js";

/** The server counts no further. */
export const MOST_UNREAD = 100;
/** @type {Required<Omit<Mark, "threadId">>} */
const UNMARKED = {
  ...{ joined: false, notify: "mentions", pinned: false, muted: false },
  ...{ readSeq: 0, unread: 0, mentions: 0, lastSeq: 0 },
};

/**
 * Whether an entry counts as unread for someone who has not come to it yet.
 * @param {Entry} entry
 * @param {string} readerId
 */
export function isNews({ payload, authorId }, readerId) {
  return payload.type === "chat" && !payload.attribution && authorId !== readerId;
}

/** Where the signed-in person stands in some threads: how far they have read, and their choices. */
export class Marks {
  /** @type {Channel<void>} */
  changes = new Channel();
  /** A guardrail may forbid someone their marks, and each request is then a refusal to audit. */
  areForbidden = false;

  #api;
  /** @type {Map<string, Mark>} */
  #marks = new Map();
  /** @type {Map<string, number[]>} The seqs of the latest messages that others have written. */
  #heard = new Map();
  /** @type {Promise<unknown>} Calls take turns, so that an old answer never replaces a newer one. */
  #calling = Promise.resolve();

  /**
   * @param {Api} api
   * @param {Stream} stream
   * @param {string} readerId
   */
  constructor(api, stream, readerId) {
    this.#api = api;
    stream.entries.listen((entries) => {
      this.#hear(entries.filter((entry) => isNews(entry, readerId)));
      // A message that is redacted no longer counts.
      const redactions = entries.filter((it) => it.payload.type === "signal.entry.redacted");
      this.refresh(redactions.flatMap(({ threadId: id }) => (id && this.hasNews(id) ? id : [])));
    });
    stream.access.listen(() => (this.areForbidden = false));
    stream.hints.listen((hint) => hint.type === "mark" && this.#call(async () => [hint.mark]));
  }

  /** @param {string} threadId */
  has(threadId) {
    return this.#marks.has(threadId);
  }

  /** The threads that the reader has joined or pinned, of those that have a mark here. */
  chosen() {
    return [...this.#marks.values()].flatMap((it) => (it.joined || it.pinned ? it.threadId : []));
  }

  /**
   * The server's count, and what has been heard since it counted.
   * @param {string} threadId
   */
  of(threadId) {
    const mark = this.#marks.get(threadId) ?? UNMARKED;
    const since = this.#heard.get(threadId)?.filter((seq) => seq > mark.lastSeq) ?? [];
    const unread = Math.min(mark.unread + since.length, MOST_UNREAD);
    return { ...mark, unread, lastSeq: since.at(-1) ?? mark.lastSeq };
  }

  /** @param {string} threadId */
  hasNews(threadId) {
    const { unread, mentions } = this.of(threadId);
    return this.has(threadId) && unread + mentions > 0;
  }

  /** @param {string[]} threadIds */
  async load(threadIds) {
    /** @param {string} threadId */
    const read = async (threadId) => {
      const blank = { ...UNMARKED, threadId };
      try {
        return this.areForbidden ? blank : await this.#api.get(`/threads/${threadId}/mark`);
      } catch (error) {
        ignoreProblem(error);
        this.areForbidden = error instanceof Problem && error.status === 403;
        return blank;
      }
    };
    if (threadIds.length > 0) {
      await this.#call(() => Promise.all([...new Set(threadIds)].map(read)));
    }
  }

  /**
   * Reads marks afresh, in the background.
   * @param {string[]} threadIds
   */
  refresh(threadIds) {
    void this.load(threadIds);
  }

  /**
   * Takes the marks that come with a list of threads.
   * @param {() => Promise<{thread: {id: string}, mark?: Mark | null}[]>} read
   */
  loadListed(read) {
    return this.#call(async () => {
      const listed = await read();
      return listed.flatMap(({ mark }) => mark ?? []);
    });
  }

  /** @param {string[]} threadIds */
  forget(threadIds) {
    threadIds.forEach((id) => this.#marks.delete(id));
  }

  /**
   * @param {string} threadId
   * @param {MarkChange} change
   */
  change(threadId, change) {
    return this.#call(async () => [await this.#api.patch(`/threads/${threadId}/mark`, change)]);
  }

  /** @param {string} threadId */
  readAll(threadId) {
    // The server stops at the thread's end.
    return this.change(threadId, { readSeq: Number.MAX_SAFE_INTEGER });
  }

  /** @param {() => Promise<Mark[]>} request */
  #call(request) {
    const call = this.#calling.then(request).then((marks) => {
      marks.forEach((mark) => this.#marks.set(mark.threadId, mark));
      this.changes.send();
    });
    this.#calling = call.catch(() => {});
    return call;
  }

  /** @param {Entry[]} messages */
  #hear(messages) {
    for (const { threadId, seq } of messages) {
      const id = threadId ?? "";
      this.#heard.set(id, [...(this.#heard.get(id) ?? []), seq].slice(-MOST_UNREAD));
    }
    if (messages.length > 0) {
      this.changes.send();
    }
  }
}
