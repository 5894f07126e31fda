/** @import { Open } from "../workspace/routes.js" */

/**
 * Few visits come here, so the code is fetched only when one does.
 * @type {Open}
 */
async function open(...request) {
  const { guidePage } = await import("./page.js");
  return guidePage(...request);
}

/** @type {[RegExp, Open][]} */
export const routes = [[/^\/guide$/, open]];
