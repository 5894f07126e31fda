// A person's own account at a connector's service.

/** @import { Api } from "../api/client.js" */
import { button } from "../page/controls.js";
import { attempt } from "../page/dialog.js";

/** @param {string} name */
export function connectorPath(name) {
  return /** @type {const} */ (`/connectors/${encodeURIComponent(name)}`);
}

/**
 * Leaves the page for the provider's.
 * @param {Api} api
 * @param {string} name
 * @param {string | null} [threadId] The thread to come back to.
 */
export function connectButton(api, name, threadId) {
  async function connect() {
    const { url } = await api.postWithoutRetry(`${connectorPath(name)}/connection`, { threadId });
    location.assign(url);
  }
  const onclick = () => attempt("Connecting did not begin", connect);
  const element = button("button small primary", onclick, "Connect");
  element.ariaLabel = `Connect: ${name}`;
  return element;
}

/**
 * Only admins are sent entries about connectors, and people connect in other tabs. So what shows
 * one also looks again when its reader comes back.
 * @param {() => unknown} look
 * @param {AbortSignal} lifetime
 */
export function onReturn(look, lifetime) {
  addEventListener("focus", look, { signal: lifetime });
}
