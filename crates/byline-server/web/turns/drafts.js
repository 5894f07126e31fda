/** @import { Entry } from "byline-api" */
/** @import { Stream } from "../api/stream.js" */
import { Channel } from "../page/live.js";

/**
 * The id of the turn that an entry settles, if it does.
 * @param {Entry} entry
 */
export function settledTurn({ payload }) {
  const settles = /^signal\.dispatch\.(completed|skipped|failed|stopped)$/.test(payload.type);
  return settles ? String(payload.turnId) : undefined;
}

/** The answers that bots are writing, in any thread, so that opening one shows all of its text. */
export class Drafts {
  /** @type {Channel<string>} The id of a turn that has written more. */
  changes = new Channel();
  /** @type {Map<string | undefined, string>} */
  #texts = new Map();

  /** @param {Stream} stream */
  constructor(stream) {
    stream.drafts.listen(({ turnId, reset, text }) => {
      this.#texts.set(turnId, reset ? text : this.textOf(turnId) + text);
      this.changes.send(turnId);
    });
    stream.entries.listen((entries) => {
      entries.forEach((entry) => this.#texts.delete(settledTurn(entry)));
    });
  }

  /** @param {string} turnId */
  textOf(turnId) {
    return this.#texts.get(turnId) ?? "";
  }
}
