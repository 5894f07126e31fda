import { newIdempotencyKey } from "../api/idempotency.js";
import { Channel } from "../page/live.js";

const MOST_FILES = 20;
const MOST_BYTES = 8 * 1024 * 1024;

/** @typedef {{file: File, key: string}} Chosen */
/** @typedef {{name: string, key: string, body: ArrayBuffer}} ReadFile */

/**
 * The files for a message that is being written. They stay in the browser until it is sent, so one
 * that was pasted by mistake reaches nobody.
 */
export class Tray {
  /** @type {Channel<void>} */
  changes = new Channel();
  /** @type {Chosen[]} */
  chosen = [];
  problem = "";
  #isReading = false;

  /** @param {File[]} files */
  add(files) {
    this.problem = "";
    for (const file of files) {
      if (file.size > MOST_BYTES) {
        this.problem = `“${file.name}” was left out: a file may be 8 MiB at most.`;
      } else if (this.chosen.length === MOST_FILES) {
        this.problem = `Some were left out: a message may have ${MOST_FILES} files.`;
      } else {
        this.chosen.push({ file, key: newIdempotencyKey() });
      }
    }
    this.changes.send();
  }

  /** @param {Chosen} unwanted */
  remove(unwanted) {
    this.chosen = this.chosen.filter((chosen) => chosen !== unwanted);
    this.problem = "";
    this.changes.send();
  }

  /**
   * Reads the files, and empties the tray. If one cannot be read, all stay.
   * @returns {Promise<ReadFile[] | undefined>}
   */
  async take() {
    if (this.#isReading) {
      return undefined;
    }
    this.#isReading = true;
    this.problem = "";
    const taken = [...this.chosen];
    const files = [];
    for (const { file, key } of taken) {
      try {
        files.push({ name: file.name, key, body: await file.arrayBuffer() });
      } catch {
        const cause = "It cannot be read; it may be a folder, or have changed since it was chosen.";
        this.problem = `“${file.name}” was not sent. ${cause}`;
      }
    }
    this.#isReading = false;
    this.chosen = this.chosen.filter((chosen) => this.problem || !taken.includes(chosen));
    this.changes.send();
    return this.problem ? undefined : files;
  }
}

/** @type {Map<string, Tray>} */
const trays = new Map();

/**
 * A draft keeps its files while its writer visits other pages.
 * @param {string} writerId
 * @param {string} threadId
 */
export function trayOf(writerId, threadId) {
  const name = `${writerId}:${threadId}`;
  const tray = trays.get(name) ?? new Tray();
  trays.set(name, tray);
  return tray;
}

/** @param {string} writerId */
export function hasChosenFiles(writerId) {
  return [...trays].some(([name, { chosen }]) => name.startsWith(writerId) && chosen.length > 0);
}

export function forgetChosenFiles() {
  trays.clear();
}
