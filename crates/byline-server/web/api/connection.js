// The one connection to the server that a person's tabs share, since a browser allows only six.
// The tab that claimed it last holds it, and passes on all that it hears.

import { Problem } from "./problem.js";
import { backOff } from "./retry.js";

/** The server says something every ten seconds. */
const SILENCE = 25_000;

/**
 * What the holder passes on. `entries` is JSON, and takes a reader from one offset to the next.
 * @typedef {{type: "log", from: string, to: string, entries: string, isFirst: boolean}
 *   | {type: "draft" | "hint", json: string}
 *   | {type: "down"}} News
 */

/** @typedef {News | {type: "claim", rank: number} | {type: "release"}} Word */

/**
 * @typedef {object} Reader
 * @property {() => string} offset How far this tab has read.
 * @property {(news: News) => void} hear
 * @property {() => void} onLost The server no longer knows that offset.
 */

export class SharedConnection {
  #api;
  #reader;
  #tabs;
  /** That of the latest claim, whoever made it. */
  #rank = 0;
  /** @type {AbortController | undefined} It is set while this tab is the holder. */
  #holding;
  #watchdog = 0;

  /**
   * @param {import("./client.js").Api} api
   * @param {string} name Tabs that give the same one share.
   * @param {Reader} reader
   */
  constructor(api, name, reader) {
    this.#api = api;
    this.#reader = reader;
    this.#tabs = new BroadcastChannel(name);
    this.#tabs.onmessage = ({ data }) => this.#hear(data);
    const until = { signal: api.lifetime };
    addEventListener("pagehide", () => this.#release(), until);
    addEventListener("pageshow", ({ persisted }) => persisted && this.claim(), until);
    document.addEventListener("freeze", () => this.#release(), until);
    document.addEventListener("resume", () => this.claim(), until);
    addEventListener("online", () => this.#holding && this.claim(), until);
    api.lifetime.addEventListener("abort", () => {
      this.#release();
      this.#tabs.close();
    });
  }

  /** Connects afresh from this tab, at its own offset. */
  claim() {
    if (this.#api.lifetime.aborted) {
      return;
    }
    this.#letGo();
    this.#holding = new AbortController();
    this.#rank = Math.max(Date.now(), Math.ceil(this.#rank)) + Math.random();
    this.#tabs.postMessage({ type: "claim", rank: this.#rank });
    this.#expectMore();
    this.#open(this.#holding.signal, 0);
  }

  #letGo() {
    this.#holding?.abort();
    this.#holding = undefined;
  }

  #release() {
    clearTimeout(this.#watchdog);
    if (this.#holding) {
      this.#letGo();
      this.#tabs.postMessage({ type: "release" });
    }
  }

  /** Silence means that the connection is dead, or that its holder is. */
  #expectMore() {
    clearTimeout(this.#watchdog);
    this.#watchdog = setTimeout(() => {
      this.#tell({ type: "down" });
      this.claim();
    }, SILENCE);
  }

  /** @param {Word} word */
  #hear(word) {
    this.#expectMore();
    if (word.type === "claim") {
      if (word.rank > this.#rank) {
        this.#rank = word.rank;
        this.#letGo();
      }
    } else if (word.type !== "release") {
      this.#reader.hear(word);
    } else if (!this.#holding) {
      this.claim();
    }
  }

  /** @param {News} news */
  #tell(news) {
    this.#tabs.postMessage(news);
    this.#hear(news);
  }

  /**
   * @param {AbortSignal} holding
   * @param {number} failures
   */
  #open(holding, failures) {
    let [from, entries, isFirst] = [this.#reader.offset(), "[]", true];
    const query = { offset: from, live: "sse", drafts: "true", hints: "true" };
    const source = new EventSource(this.#api.url("/stream", query));
    holding.addEventListener("abort", () => source.close());
    source.addEventListener("data", ({ data }) => (entries = data));
    source.addEventListener("control", ({ data }) => {
      const to = JSON.parse(data).streamNextOffset;
      this.#tell({ type: "log", from: from === "now" ? to : from, to, entries, isFirst });
      [from, entries, isFirst, failures] = [to, "[]", false, 0];
    });
    for (const type of /** @type {const} */ (["draft", "hint"])) {
      source.addEventListener(type, ({ data: json }) => this.#tell({ type, json }));
    }
    source.addEventListener("error", () => {
      const wasRefused = source.readyState === EventSource.CLOSED;
      source.close();
      this.#tell({ type: "down" });
      void this.#reopen(holding, failures, wasRefused);
    });
  }

  /**
   * @param {AbortSignal} holding
   * @param {number} failures
   * @param {boolean} wasRefused
   */
  async #reopen(holding, failures, wasRefused) {
    await backOff(failures);
    try {
      if (wasRefused && !holding.aborted) {
        // An EventSource does not say why it was refused, and a plain read does.
        await this.#api.get("/stream", { offset: this.#reader.offset() });
      }
    } catch (error) {
      if (!(error instanceof Problem)) {
        throw error;
      }
      this.#release();
      this.#reader.onLost();
    }
    if (!holding.aborted) {
      this.#open(holding, failures + 1);
    }
  }
}
