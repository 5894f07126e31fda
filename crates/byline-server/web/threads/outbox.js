/** @import { Chat, Entry } from "byline-api" */
/** @import { Api } from "../api/client.js" */
import { explain } from "../api/problem.js";
import { newIdempotencyKey, persist } from "../api/retry.js";
import { Channel, Live } from "../page/live.js";
import { recall, remember } from "../page/memory.js";
import { sessionNumber } from "../session/tabs.js";

const KEY_LIFE = 23 * 60 * 60 * 1000;
const UNSURE = "It may have arrived already, so look in the thread before you send it again.";

/** @typedef {Pick<Chat, "text" | "replyTo" | "attachments">} Message */

/**
 * @typedef {object} Sending
 * @property {string} key Its Idempotency-Key, the same on every try.
 * @property {string} threadId
 * @property {number} since When it was first tried.
 * @property {number} session The session that it was first tried in.
 * @property {boolean} [delayed]
 * @property {string} [problem] Why it is waiting for its author to decide.
 */

/** @typedef {Message & Sending} Unsent */

/** Messages on their way, sent in order. They outlast a change of page, a reload and an outage. */
export class Outbox {
  /** @type {Channel<Entry[]>} */
  stored = new Channel();

  #api;
  #memory;
  #sending = false;

  /**
   * @param {Api} api
   * @param {string} authorId
   */
  constructor(api, authorId) {
    this.#api = api;
    this.#memory = `${authorId}:outbox`;
    this.unsent = new Live(recall(this.#memory, /** @type {Unsent[]} */ ([])));
    void this.#drain();
  }

  /**
   * @param {string} threadId
   * @param {Message} content
   */
  send(threadId, content) {
    const message = { key: newIdempotencyKey(), threadId, ...content, ...firstTry() };
    this.#keep([...this.unsent.value, message]);
    void this.#drain();
  }

  /** @param {Unsent} message */
  retry({ key }) {
    this.#change(key, { problem: undefined, ...firstTry() });
    void this.#drain();
  }

  /** @param {Unsent} message */
  discard({ key }) {
    this.#keep(this.unsent.value.filter((message) => message.key !== key));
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
    return this.unsent.value.find((message) => !message.problem);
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
    if (session !== sessionNumber() || Date.now() - since > KEY_LIFE) {
      throw new Error(UNSURE);
    }
    const chat = { type: "chat", text, replyTo, attachments };
    return this.#api.post(`/threads/${threadId}/entries`, chat, key);
  }

  /** @param {string} key */
  #find(key) {
    return this.unsent.value.find((message) => message.key === key);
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
    this.#keep(this.unsent.value.map((old) => (old.key === key ? { ...old, ...change } : old)));
  }

  /** @param {Unsent[]} messages */
  #keep(messages) {
    remember(this.#memory, messages);
    this.unsent.set(messages);
  }
}

function firstTry() {
  return { since: Date.now(), session: sessionNumber() };
}
