/** @import { Entry } from "byline-api" */
/** @import { Stream } from "./stream.js" */
import { Live } from "../page/live.js";
import { ignoreProblem } from "./problem.js";

/**
 * Reads something, and reads it again after each entry that may have changed it, or a change of access.
 * @template T
 * @param {Stream} stream
 * @param {AbortSignal} lifetime
 * @param {(entry: Entry) => boolean} changes
 * @param {() => Promise<T>} read
 * @returns {Promise<Live<T>>}
 */
export function follow(stream, lifetime, changes, read) {
  const first = read().then((value) => new Live(value));
  /** @type {Promise<unknown>} Reads take turns, so that an old answer never replaces a newer one. */
  let reading = first;
  let isQueued = false;

  async function readAgain() {
    isQueued = false;
    (await first).set(await read());
  }

  function queue() {
    if (!isQueued) {
      isQueued = true;
      reading = reading.then(readAgain).catch(ignoreProblem);
    }
  }

  stream.entries.listen((entries) => entries.some(changes) && queue(), lifetime);
  stream.access.listen(queue, lifetime);
  return first;
}
