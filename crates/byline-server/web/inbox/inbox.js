/** @import { Entry, InboxItem, Member } from "byline-api" */
/** @import { Api } from "../api/client.js" */
/** @import { Stream } from "../api/stream.js" */
import { ignoreProblem } from "../api/problem.js";
import { backOff } from "../api/retry.js";
import { Channel, Live } from "../page/live.js";

/** Facts after which something may have entered or left an inbox. */
const CHANGES = [
  ...[
    "proposal",
    "approval",
    "call",
    "access",
    "guardrail",
    "entry.redacted",
    "member.role_changed",
    "member.removed",
  ],
  ...[
    "artifact.changed",
    "artifact.archived",
    "artifact.redacted",
    "rule.resumed_run",
    "thread.changed",
  ],
].map((kind) => `signal.${kind}`);
/** How often to look again for an item that the server has yet to file. */
const LOOKS = 8;

/** What waits for the signed-in person, newest first. */
export class Inbox {
  items = new Live(/** @type {InboxItem[]} */ ([]));
  /** @type {Channel<InboxItem>} What has come since the tab opened. */
  arrivals = new Channel();

  #api;
  #mention;
  /** @type {Set<string> | undefined} */
  #seen;
  /** @type {Promise<unknown>} Reads take turns, so that an old answer never replaces a newer one. */
  #reading = Promise.resolve();
  #isQueued = false;
  /** @type {Entry | undefined} */
  #awaited;

  /**
   * @param {Api} api
   * @param {Stream} stream
   * @param {Member} me
   */
  constructor(api, stream, me) {
    this.#api = api;
    this.#mention = `@${me.name.normalize("NFKC").toLowerCase()}`;
    stream.entries.listen((entries) => {
      const likely = entries.findLast((entry) => this.#mayBeMine(entry));
      if (likely) {
        void this.#waitFor(likely);
      } else if (
        entries.some(({ payload }) => CHANGES.some((kind) => payload.type.startsWith(kind)))
      ) {
        void this.refresh();
      }
    });
  }

  refresh() {
    if (!this.#isQueued) {
      this.#isQueued = true;
      this.#reading = this.#reading.then(() => this.#read()).catch(ignoreProblem);
    }
    return this.#reading;
  }

  /** @param {string} threadId */
  mentionsIn(threadId) {
    return this.items.value.filter((item) => item.kind === "mention" && item.threadId === threadId);
  }

  /** @param {InboxItem[]} items Mentions and failed runs. The rest leave when they are decided. */
  async dismiss(items) {
    try {
      for (const { id } of items) {
        // One that another tab has dismissed is gone just the same.
        await this.#api.delete(`/inbox/${id}`).catch((error) => {
          return error.status === 404 || Promise.reject(error);
        });
      }
    } finally {
      await this.refresh();
    }
  }

  async #read() {
    this.#isQueued = false;
    const items = await this.#api.list("/inbox");
    const seen = this.#seen ?? new Set(items.map(({ id }) => id));
    const arrived = items.filter(({ id }) => !seen.has(id));
    items.forEach(({ id }) => seen.add(id));
    this.#seen = seen;
    if (JSON.stringify(items) !== JSON.stringify(this.items.value)) {
      this.items.set(items);
    }
    arrived.reverse().forEach((item) => this.arrivals.send(item));
  }

  /** @param {Entry} entry */
  #mayBeMine({ payload: { type, text, status, attribution } }) {
    return type === "chat"
      ? !attribution && String(text).normalize("NFKC").toLowerCase().includes(this.#mention)
      : status === "failed" && /^signal\.(thread\.child_|rule\.)finished$/.test(type);
  }

  /**
   * A worker files mentions and failures a moment after they are logged, and logs nothing of that.
   * It goes in the log's order, so each entry takes over the wait from the one before.
   * @param {Entry} entry
   */
  async #waitFor(entry) {
    this.#awaited = entry;
    for (let look = 0; look < LOOKS; look += 1) {
      await this.refresh();
      if (this.#seen?.has(entry.id)) {
        return;
      }
      await backOff(look);
      if (this.#awaited !== entry) {
        return;
      }
    }
  }
}
