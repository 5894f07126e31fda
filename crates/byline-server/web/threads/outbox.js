/** @import { Chat, Entry } from "byline-api" */
/** @import { Api } from "../api/client.js" */
/** @import { Memory } from "../page/memory.js" */
import { newIdempotencyKey } from "../api/idempotency.js";
import { explain } from "../api/problem.js";
import { persist } from "../api/retry.js";
import { Channel, Live } from "../page/live.js";
import { sessionTag } from "../session/tabs.js";

const KEY_LIFE = 23 * 60 * 60 * 1000;
/** How long another tab is left to send its own message. */
const HEAD_START = 2000;
const UNSURE = "It may have arrived already, so look in the thread before you send it again.";

/** @typedef {Pick<Chat, "text" | "replyTo" | "attachments">} Message */

/**
 * @typedef {object} Sending
 * @property {string} key Its Idempotency-Key, the same on every try.
 * @property {string} threadId
 * @property {number} position Its place in the queue.
 * @property {number} since When it was first tried.
 * @property {string} session The session that it was first tried in.
 * @property {boolean} [delayed]
 * @property {string} [problem] Why it is waiting for its author to decide.
 */

/** @typedef {Message & Sending} Unsent */

/**
 * Messages on their way, sent in order. They outlast an outage and the tab. Any tab may send one,
 * and its key keeps it from being stored twice.
 */
export class Outbox {
  /** @type {Channel<Entry[]>} */
  stored = new Channel();

  #api;
  #memory;
  #sending = false;

  /**
   * @param {Api} api
   * @param {Memory} memory
   */
  constructor(api, memory) {
    this.#api = api;
    this.#memory = memory.within("outbox");
    this.unsent = new Live(this.#read());
    this.#memory.onChange(() => {
      this.#show();
      setTimeout(() => this.#drain(), HEAD_START);
    }, api.lifetime);
    void this.#drain();
  }

  /**
   * @param {string} threadId
   * @param {Message} content
   */
  send(threadId, content) {
    const position = (this.#read().at(-1)?.position ?? 0) + 1;
    this.#keep({ key: newIdempotencyKey(), threadId, position, ...content, ...firstTry() });
    void this.#drain();
  }

  /** @param {Unsent} message */
  retry({ key }) {
    this.#change(key, { problem: undefined, ...firstTry() });
    void this.#drain();
  }

  /** @param {Unsent} message */
  discard({ key }) {
    this.#memory.forget(key);
    this.#show();
  }

  async #drain() {
    if (this.#sending) {
      return;
    }
    this.#sending = true;
    for (let next = this.#next(); next; next = this.#next()) {
      await this.#deliver(next);
    }
    this.#sending = false;
  }

  #next() {
    return this.#read().find((message) => !message.problem);
  }

  /** @param {Unsent} message */
  async #deliver(message) {
    const { key } = message;
    try {
      const { items } = await persist(
        () => this.#post(message),
        () => this.#noteDelay(key),
      );
      this.discard(message);
      this.stored.send(items);
    } catch (error) {
      this.#change(key, { problem: explain(error) });
    }
  }

  /** @param {Unsent} message */
  #post({ key, threadId, text, replyTo, attachments, since, session }) {
    if (!this.#find(key)) {
      throw new Error("its author has given up on it");
    }
    // The server knows a key for one cookie and one day. Past either, a retry could post twice.
    if (session !== sessionTag() || Date.now() - since > KEY_LIFE) {
      throw new Error(UNSURE);
    }
    const chat = { type: "chat", text, replyTo, attachments };
    return this.#api.postWithoutRetry(`/threads/${threadId}/entries`, chat, key);
  }

  /** @param {string} key */
  #find(key) {
    return this.#memory.recall(key, /** @type {Unsent | null} */ (null));
  }

  /** @param {string} key */
  #noteDelay(key) {
    if (!this.#find(key)?.delayed) {
      this.#change(key, { delayed: true });
    }
  }

  /**
   * @param {string} key
   * @param {Partial<Unsent>} change
   */
  #change(key, change) {
    const message = this.#find(key);
    if (message) {
      this.#keep({ ...message, ...change });
    }
  }

  /**
   * Each message is stored by itself, so that no tab writes over another's.
   * @param {Unsent} message
   */
  #keep(message) {
    this.#memory.remember(message.key, message);
    this.#show();
  }

  #read() {
    const messages = this.#memory.names().flatMap((key) => this.#find(key) ?? []);
    return messages.sort((a, b) => a.position - b.position || a.since - b.since);
  }

  #show() {
    this.unsent.set(this.#read());
  }
}

function firstTry() {
  return { since: Date.now(), session: sessionTag() };
}
