/** @import { Open } from "../workspace/routes.js" */

/**
 * Few visits come here, so the code is fetched only when one does.
 * @type {Open}
 */
async function open(...request) {
  const { settingsPage } = await import("./page.js");
  return settingsPage(...request);
}

/** @type {[RegExp, Open][]} */
export const routes = [[/^\/settings(?:\/([\w-]+)(?:\/([\w-]+))?)?$/, open]];
