// Tabs share one cookie. When it changes they all start again, so that no tab shows one person's
// name while it writes as another.

import { forgetIdempotencyKeys } from "../api/idempotency.js";
import { randomId } from "../api/retry.js";
import { browserMemory } from "../page/memory.js";
import { slug } from "../page/router.js";

const tabs = new BroadcastChannel(`session:${slug}`);

/** It is the same in every tab, and changes whenever the cookie does. */
export function sessionTag() {
  return browserMemory.recall("session", "");
}

export function announceSessionChange() {
  const tag = randomId();
  browserMemory.remember("session", tag);
  forgetIdempotencyKeys();
  tabs.postMessage(tag);
}

/** @param {() => void} listener */
export function onSessionChange(listener) {
  tabs.addEventListener("message", ({ data: tag }) => {
    // Without storage, this is how the tag arrives.
    browserMemory.remember("session", tag);
    listener();
  });
}
