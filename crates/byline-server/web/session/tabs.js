// Tabs share one cookie. When it changes they all start again, so that no tab shows one person's
// name while it writes as another.

import { recall, remember } from "../page/memory.js";
import { slug } from "../page/router.js";

const NAME = `session:${slug}`;
const tabs = new BroadcastChannel(NAME);

/** A number that lasts across reloads, and changes whenever this tab's cookie does. */
export function sessionNumber() {
  return recall(NAME, 0);
}

function countChange() {
  remember(NAME, sessionNumber() + 1);
}

export function announceSessionChange() {
  countChange();
  tabs.postMessage(null);
}

/** @param {() => void} listener */
export function onSessionChange(listener) {
  tabs.addEventListener("message", () => {
    countChange();
    listener();
  });
}
