/** @import { DraftText, Entry, Hint } from "byline-api" */
/** @import { Api } from "./client.js" */
/** @import { News } from "./connection.js" */
import { hasUnsentForm } from "../page/form.js";
import { Channel, Live } from "../page/live.js";
import { slug } from "../page/router.js";
import { SharedConnection } from "./connection.js";
import { parseJson } from "./json.js";
import { backOff } from "./retry.js";

/** The workspace's log from now on, each entry once, and the news that is not in the log. */
export class Stream {
  /** @type {Channel<Entry[]>} */
  entries = new Channel();
  /** @type {Channel<DraftText>} */
  drafts = new Channel();
  /** @type {Channel<Hint>} */
  hints = new Channel();
  /** @type {Channel<void>} What the reader may see or do has changed, or may have in an outage. */
  access = new Channel();
  /** @type {Channel<void>} The connection is a new one, so a hint may have been lost. */
  resumed = new Channel();
  connected = new Live(false);

  #api;
  #connection;
  #offset = "now";
  #lastSeq = 0;

  /**
   * @param {Api} api
   * @param {string} readerId
   * @param {() => void} onLost Called if the server no longer knows the place to resume from.
   */
  constructor(api, readerId, onLost) {
    this.#api = api;
    this.#connection = new SharedConnection(api, `stream:${slug}:${readerId}`, {
      offset: () => this.#offset,
      hear: (news) => this.#hear(news),
      onLost: () => this.#giveUp(onLost),
    });
  }

  /** Resolves once the starting point is fixed. Whatever is loaded after that misses nothing. */
  connect() {
    this.#connection.claim();
    return new Promise((resolve) => this.connected.onChange(resolve, this.#api.lifetime));
  }

  /** @param {News} news */
  #hear(news) {
    if (news.type === "down") {
      this.connected.set(false);
    } else if (news.type === "log") {
      this.#advance(news);
    } else if (news.type === "draft") {
      this.drafts.send(JSON.parse(news.json));
    } else {
      const hint = JSON.parse(news.json);
      this.hints.send(hint);
      if (hint.type === "access") {
        this.access.send();
      }
    }
  }

  /** @param {News & {type: "log"}} news */
  #advance({ from, to, entries, isFirst }) {
    const isStarted = this.#offset !== "now";
    // Offsets sort as the log does. The holder began after this tab's place, so it must go back.
    if (isStarted && from > this.#offset) {
      this.#connection.claim();
      return;
    }
    if (!isStarted || to > this.#offset) {
      this.#offset = to;
      const fresh = /** @type {Entry[]} */ (parseJson(entries)).filter(
        ({ seq }) => seq > this.#lastSeq,
      );
      this.#lastSeq = fresh.at(-1)?.seq ?? this.#lastSeq;
      if (fresh.length > 0) {
        this.entries.send(fresh);
      }
    }
    const wasDown = !this.connected.value;
    this.connected.set(true);
    if (isStarted && isFirst) {
      (wasDown ? this.access : this.resumed).send();
    }
  }

  /**
   * Starting again draws everything anew, so it waits for forms whose text would be lost.
   * @param {() => void} restart
   */
  async #giveUp(restart) {
    while (hasUnsentForm() || document.querySelector("dialog[open]:not([data-autosaved]) form")) {
      await backOff(0);
    }
    if (!this.#api.lifetime.aborted) {
      restart();
    }
  }
}
