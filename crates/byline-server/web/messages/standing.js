/** @import { Entry, Message } from "byline-api" */
/** @import { Api } from "../api/client.js" */
import { persist } from "../api/retry.js";
import { Channel } from "../page/live.js";

const AMENDS = /^signal\.(message\.edited|reaction\.(added|removed)|thread\.side_started)$/;

/**
 * Whether an entry only changes how a message stands.
 * @param {Entry} entry
 */
export function amendsMessage({ payload }) {
  return AMENDS.test(payload.type);
}

/** How the messages on a page stand, after their edits, reactions and side threads. */
export class Messages {
  /** @type {Channel<string>} The id of one that is to be drawn again. */
  changes = new Channel();

  #api;
  /** @type {Map<string, Message>} One that has just been posted has none. */
  #known = new Map();
  /** @type {Map<string, string>} Each side thread's message. */
  #roots = new Map();

  /** @param {Api} api */
  constructor(api) {
    this.#api = api;
  }

  /** @param {string} id */
  get(id) {
    return this.#known.get(id);
  }

  /** @param {Entry} entry */
  textOf({ id, payload }) {
    return payload.type === "redacted" ? "" : (this.get(id)?.text ?? String(payload.text ?? ""));
  }

  /**
   * It outlasts its message.
   * @param {string} id
   */
  sideThreadOf(id) {
    return [...this.#roots].find(([, root]) => root === id)?.[0];
  }

  /**
   * The id of the message that an entry changes, if any. It also learns of side threads.
   * @param {Entry} entry
   */
  changedBy(entry) {
    const { payload, resourceId, threadId } = entry;
    if (payload.type === "signal.thread.side_started") {
      this.#roots.set(String(payload.childThreadId), String(resourceId));
    }
    const countsAsReply = /^(chat|signal\.entry\.redacted)$/.test(payload.type);
    return amendsMessage(entry) ? resourceId : countsAsReply && this.#roots.get(threadId ?? "");
  }

  /**
   * Reads some afresh. Nothing is drawn until `changes` is told.
   * @param {string[]} ids
   */
  async load(ids) {
    let rest = [...new Set(ids)];
    while (rest.length > 0) {
      const asked = { ids: rest };
      const { items, next } = await persist(() => this.#api.postWithoutRetry("/messages", asked));
      for (const message of items) {
        this.#known.set(message.id, message);
        if (message.sideThread) {
          this.#roots.set(message.sideThread.id, message.id);
        }
      }
      rest = next ? rest.slice(rest.indexOf(next) + 1) : [];
    }
  }
}
