import { el } from "./dom.js";

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "long" });

/** @param {string} timestamp */
export function clockTime(timestamp) {
  const date = new Date(timestamp);
  return el("time", { datetime: timestamp, title: EXACT.format(date) }, CLOCK.format(date));
}

/** @param {string} timestamp */
export function localDay(timestamp) {
  return DAY.format(new Date(timestamp));
}

/**
 * The local date and time. An import's time may be in any form, and is then left as it is.
 * @param {string} timestamp
 */
export function localMoment(timestamp) {
  const isDate = /^\d{4}-\d\d-\d\dT/.test(timestamp) && !Number.isNaN(Date.parse(timestamp));
  return isDate ? MOMENT.format(new Date(timestamp)) : timestamp;
}

/** @param {string} timestamp */
export function moment(timestamp) {
  const date = new Date(timestamp);
  return el("time", { datetime: timestamp, title: EXACT.format(date) }, MOMENT.format(date));
}
