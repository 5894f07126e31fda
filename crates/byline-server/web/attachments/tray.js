/** @import { Api } from "../api/client.js" */
import { explain } from "../api/problem.js";
import { newIdempotencyKey } from "../api/idempotency.js";
import { Channel } from "../page/live.js";

const MOST_FILES = 20;
const MOST_BYTES = 8 * 1024 * 1024;

/** @typedef {{file: File, key: string, id?: string}} Chosen */

/**
 * The files for a message that is being written. They stay in the browser until it is sent, so one
 * that was pasted by mistake reaches nobody.
 */
export class Tray {
  /** @type {Channel<void>} */
  changes = new Channel();
  /** @type {Channel<void>} Its message has left, perhaps from an earlier visit to the thread. */
  sent = new Channel();
  /** @type {Chosen[]} */
  chosen = [];
  problem = "";
  isUploading = false;

  /** @param {File[]} files */
  add(files) {
    if (this.isUploading) {
      return;
    }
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
   * Stores the files. After a failure all are kept, and another try stores none of them twice.
   * @param {Api} api
   * @param {string} threadId
   * @returns {Promise<string[] | undefined>} Their ids, unless it failed.
   */
  async upload(api, threadId) {
    this.isUploading = true;
    this.problem = "";
    this.changes.send();
    const ids = [];
    for (const chosen of this.chosen) {
      try {
        chosen.id ??= await store(api, threadId, chosen);
        ids.push(chosen.id);
      } catch (error) {
        this.problem = `“${chosen.file.name}” was not sent. ${explain(error)}`;
        break;
      }
    }
    this.isUploading = false;
    this.chosen = this.problem ? this.chosen : [];
    this.changes.send();
    return this.problem ? undefined : ids;
  }
}

/**
 * @param {Api} api
 * @param {string} threadId
 * @param {Chosen} chosen
 */
async function store(api, threadId, { file, key }) {
  // A folder, or a file that has since changed, would otherwise look like a lost connection.
  const body = await file.arrayBuffer().catch((cause) => {
    throw new Error("it cannot be read; it may be a folder, or have changed since it was chosen", {
      cause,
    });
  });
  const { id } = await api.upload(`/threads/${threadId}/attachments`, file.name, body, key);
  return id;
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
