/** @import { Chat, Entry } from "byline-api" */
/** @import { Api } from "../api/client.js" */
/** @import { ReadFile } from "../attachments/tray.js" */
/** @import { Memory } from "../page/memory.js" */
import { newIdempotencyKey } from "../api/idempotency.js";
import { explain } from "../api/problem.js";
import { persist } from "../api/retry.js";
import { clearShelf, shelve, shelved } from "../attachments/shelf.js";
import { Channel, Live } from "../page/live.js";
import { sessionTag } from "../session/tabs.js";

const KEY_LIFE = 23 * 60 * 60 * 1000;
/** How long another tab is left to send its own message. */
const HEAD_START = 2000;
const UNSURE = "It may have arrived already, so look in the thread before you send it again.";

/** @typedef {Pick<Chat, "text" | "replyTo" | "toAgent" | "attachments">} Message */

/**
 * @typedef {object} Sending
 * @property {string} key Its Idempotency-Key, the same on every try.
 * @property {string} threadId
 * @property {{name: string, key: string}[]} [files] Those that are yet to join `attachments`.
 * @property {number} position Its place in the queue.
 * @property {number} since When it was first tried.
 * @property {string} session The session that it was first tried in.
 * @property {boolean} [delayed]
 * @property {string} [problem] Why it is waiting for its author to decide.
 */

/** @typedef {Message & Sending} Unsent */

/**
 * Messages on their way, each thread's in order. They outlast an outage and the tab. Any tab may send one,
 * and its key keeps it from being stored twice.
 */
export class Outbox {
  /** @type {Channel<Entry[]>} */
  stored = new Channel();

  #api;
  #memory;
  /** @type {Map<string, {key: string, wanted: AbortController}>} What is under way, by thread. */
  #sending = new Map();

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
    this.#drain();
    this.#clearShelf();
  }

  /**
   * @param {string} threadId
   * @param {Message} message
   * @param {ReadFile[]} attached
   */
  send(threadId, message, attached) {
    const content = { ...message, files: attached.map(({ name, key }) => ({ name, key })) };
    const position = (this.#read().at(-1)?.position ?? 0) + 1;
    this.#keep({ key: newIdempotencyKey(), threadId, position, ...content, ...firstTry() });
    attached.forEach(({ key, body }) => shelve(key, body));
    this.#drain();
  }

  /** @param {Unsent} message */
  retry({ key }) {
    this.#change(key, { problem: undefined, ...firstTry() });
    this.#drain();
  }

  /** @param {Unsent} message */
  discard({ key, files = [] }) {
    this.#memory.forget(key);
    this.#show();
    if (files.length > 0) {
      this.#clearShelf();
    }
  }

  #clearShelf() {
    void clearShelf(() => this.#read().flatMap(({ files = [] }) => files.map(({ key }) => key)));
  }

  #drain() {
    for (const message of this.#read()) {
      if (!message.problem && !this.#sending.has(message.threadId)) {
        void this.#deliver(message);
      }
    }
  }

  /** @param {Unsent} message */
  async #deliver(message) {
    const { key, threadId } = message;
    const wanted = new AbortController();
    this.#sending.set(threadId, { key, wanted });
    try {
      const { items } = await persist(
        () => this.#post(key, wanted.signal),
        () => this.#noteDelay(key),
      );
      this.discard(message);
      this.stored.send(items);
    } catch (error) {
      this.#change(key, { problem: explain(error) });
    }
    this.#sending.delete(threadId);
    this.#drain();
  }

  /**
   * Stores the files that are left, one by one, and then the message.
   * @param {string} key
   * @param {AbortSignal} wanted
   * @returns {Promise<{items: Entry[]}>}
   */
  async #post(key, wanted) {
    const message = this.#find(key);
    if (!message) {
      throw new Error("its author has given up on it");
    }
    const { threadId, text, replyTo, toAgent, attachments, since, session } = message;
    // The server knows a key for one cookie and one day. Past either, a retry could post twice.
    if (session !== sessionTag() || Date.now() - since > KEY_LIFE) {
      throw new Error(UNSURE);
    }
    const [file, ...files] = message.files ?? [];
    if (!file) {
      const chat = { type: "chat", text, replyTo, toAgent, attachments };
      return this.#api.postWithoutRetry(`/threads/${threadId}/entries`, chat, key);
    }
    const body = await shelved(file.key);
    if (!body) {
      throw new Error(`this browser no longer has “${file.name}”; attach it to a new message`);
    }
    const path = /** @type {const} */ (`/threads/${threadId}/attachments`);
    const { id } = await this.#api.upload(path, file.name, body, file.key, wanted);
    // Another tab may have stored it first.
    if (this.#find(key)?.files?.[0]?.key === file.key) {
      this.#change(key, { files, attachments: [...(attachments ?? []), id] });
    }
    return this.#post(key, wanted);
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
    this.#sending.forEach(({ key, wanted }) => this.#find(key) || wanted.abort());
  }
}

function firstTry() {
  return { since: Date.now(), session: sessionTag() };
}
