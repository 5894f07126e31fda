/** @import { Open } from "../workspace/routes.js" */

/**
 * Few visits come here, so a page's code is fetched only when one does.
 * @param {() => Promise<{open: Open}>} load
 * @returns {Open}
 */
function lazily(load) {
  return async (...request) => (await load()).open(...request);
}

/** @type {[RegExp, Open][]} */
export const RULE_ROUTES = [
  [/^\/rules$/, lazily(() => import("./list.js"))],
  [/^\/rules\/([^/]+)$/, lazily(() => import("./page.js"))],
  [/^\/(?:rule-drafts|rules\/([^/]+)\/edit)$/, lazily(() => import("./edit.js"))],
  [/^\/rule-runs\/(\w+)$/, lazily(() => import("./run.js"))],
];
