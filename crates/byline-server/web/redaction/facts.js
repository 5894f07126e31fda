/** @import { Entry } from "byline-api" */
/** @import { Stream } from "../api/stream.js" */

/**
 * Any redaction also erases the copies of its words, and does not say where those were.
 * @param {Entry} entry
 */
export function isRedaction({ payload: { type } }) {
  return type === "signal.entry.redacted" || type === "signal.artifact.redacted";
}

/**
 * @param {Stream} stream
 * @param {() => void} readAgain
 * @param {AbortSignal} lifetime
 */
export function onRedaction(stream, readAgain, lifetime) {
  stream.entries.listen((entries) => entries.some(isRedaction) && readAgain(), lifetime);
}
