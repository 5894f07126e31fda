/** @import { DraftText, Entry } from "byline-api" */
/** @import { Api } from "./client.js" */
import { hasUnsentForm } from "../page/form.js";
import { Channel, Live } from "../page/live.js";
import { parseJson } from "./json.js";
import { Problem } from "./problem.js";
import { backOff } from "./retry.js";

/** The workspace's log from now on. A tab has one, since browsers allow few connections. */
export class Stream {
  /** @type {Channel<Entry[]>} */
  entries = new Channel();
  /** @type {Channel<DraftText>} */
  drafts = new Channel();
  connected = new Live(false);

  #api;
  #onLost;
  #offset = "now";
  #failures = 0;
  /** @type {EventSource | undefined} */
  #source;

  /**
   * @param {Api} api
   * @param {() => void} onLost Called if the server no longer knows the place to resume from.
   */
  constructor(api, onLost) {
    this.#api = api;
    this.#onLost = onLost;
    api.lifetime.addEventListener("abort", () => this.#source?.close());
  }

  /** Resolves once the starting point is fixed. Whatever is loaded after that misses nothing. */
  connect() {
    this.#open();
    return new Promise((resolve) => this.connected.onChange(resolve, this.#api.lifetime));
  }

  #open() {
    const query = { offset: this.#offset, live: "sse", drafts: "true" };
    const source = new EventSource(this.#api.url("/stream", query));
    this.#source = source;
    source.addEventListener("data", (event) => this.entries.send(parseJson(event.data)));
    source.addEventListener("draft", (event) => this.drafts.send(JSON.parse(event.data)));
    source.addEventListener("control", (event) => {
      this.#offset = JSON.parse(event.data).streamNextOffset;
      this.#failures = 0;
      this.connected.set(true);
    });
    source.addEventListener("error", () => {
      this.connected.set(false);
      // The browser resumes a dropped connection itself, but gives up on an error status.
      if (source.readyState === EventSource.CLOSED) {
        void this.#reopen();
      }
    });
  }

  async #reopen() {
    await backOff(this.#failures);
    this.#failures += 1;
    try {
      // An EventSource does not say why it was refused, and a plain read does.
      await this.#api.get("/stream", { offset: this.#offset });
    } catch (error) {
      if (!(error instanceof Problem)) {
        throw error;
      }
      await this.#giveUp();
      return;
    }
    this.#open();
  }

  /** Starting again draws everything anew, so it waits for forms whose text would be lost. */
  async #giveUp() {
    while (hasUnsentForm() || document.querySelector("dialog[open]:not([data-autosaved]) form")) {
      await backOff(0);
    }
    if (!this.#api.lifetime.aborted) {
      this.#onLost();
    }
  }
}
