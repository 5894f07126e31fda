/** @import { Entry, Mark, MarkChange } from "byline-api" */
/** @import { Api } from "../api/client.js" */
/** @import { Stream } from "../api/stream.js" */
import { Channel } from "../page/live.js";

/** The server counts no further. */
const MOST_UNREAD = 100;
const UNMARKED = { pinned: false, muted: false, readSeq: 0, unread: 0, lastSeq: 0 };

/** Where the signed-in person stands in each thread: how far they have read, pinned and muted. */
export class Marks {
  /** @type {Channel<void>} */
  changes = new Channel();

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
      this.#hear(entries.filter((it) => it.payload.type === "chat" && it.authorId !== readerId));
    });
  }

  /**
   * The server's count, and what has been heard since it counted.
   * @param {string} threadId
   */
  of(threadId) {
    const mark = this.#marks.get(threadId) ?? UNMARKED;
    const since = this.#heard.get(threadId)?.filter((seq) => seq > mark.lastSeq) ?? [];
    return { ...mark, unread: Math.min(mark.unread + since.length, MOST_UNREAD) };
  }

  loadAll() {
    return this.#call(() => this.#api.list("/marks"));
  }

  /**
   * @param {string} threadId
   * @param {MarkChange} change
   */
  change(threadId, change) {
    return this.#call(async () => [await this.#api.patch(`/threads/${threadId}/mark`, change)]);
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
