/** @import { Stream } from "../api/stream.js" */
import { Api } from "../api/client.js";
import { Problem } from "../api/problem.js";
import { Channel } from "../page/live.js";

const REPORT_EVERY = 60_000;
const TYPING_EVERY = 3000;
const TYPING_LASTS = 6000;

/** Who is here, and who is typing where. Nothing of it is stored, by the server or the browser. */
export class Presence {
  /** @type {Channel<void>} */
  changes = new Channel();
  /** @type {Set<string>} */
  active = new Set();

  #api;
  /** @type {Map<string, {threadId: string, timer: number}>} By the person. */
  #typing = new Map();
  #typedAt = 0;
  #isRefused = false;

  /**
   * @param {Api} api
   * @param {Stream} stream
   */
  constructor(api, stream) {
    // A session that has ended must not take the page away in the middle of a word.
    this.#api = new Api(api.lifetime);
    stream.hints.listen((hint) => {
      if (hint.type === "active") {
        this.active.add(hint.personId);
        this.changes.send();
      } else if (hint.type === "typing") {
        this.#setTyping(hint.personId, hint.threadId);
      }
    });
    stream.entries.listen((entries) => {
      const writers = entries.filter(({ payload }) => payload.type === "chat");
      writers.forEach(({ authorId }) => this.#typing.has(authorId) && this.#setTyping(authorId));
    });
    const sayHere = () => document.hidden || !stream.connected.value || this.#report({});
    const timer = setInterval(sayHere, REPORT_EVERY);
    document.addEventListener("visibilitychange", sayHere, { signal: api.lifetime });
    api.lifetime.addEventListener("abort", () => clearInterval(timer));
    void sayHere();
  }

  /** @param {string} threadId */
  typingIn(threadId) {
    return [...this.#typing].flatMap(([id, typing]) => (typing.threadId === threadId ? id : []));
  }

  /** @param {string} threadId */
  sayTyping(threadId) {
    if (Date.now() - this.#typedAt > TYPING_EVERY) {
      this.#typedAt = Date.now();
      void this.#report({ typingIn: threadId });
    }
  }

  /**
   * @param {string} personId
   * @param {string} [threadId] Without it, they have stopped.
   */
  #setTyping(personId, threadId) {
    clearTimeout(this.#typing.get(personId)?.timer);
    this.#typing.delete(personId);
    if (threadId) {
      const timer = setTimeout(() => this.#setTyping(personId), TYPING_LASTS);
      this.#typing.set(personId, { threadId, timer });
    }
    this.changes.send();
  }

  /** @param {{typingIn?: string}} report */
  async #report(report) {
    try {
      if (!this.#isRefused) {
        this.active = new Set((await this.#api.postWithoutRetry("/presence", report)).activeIds);
        this.changes.send();
      }
    } catch (error) {
      // Each further try would be a refusal to audit.
      this.#isRefused = error instanceof Problem && [401, 403].includes(error.status);
    }
  }
}
