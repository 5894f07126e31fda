/** @import { Live } from "../page/live.js" */
/** @import { Workspace } from "./workspace.js" */
import { activityPage } from "../activity/page.js";
import { routes as documentRoutes } from "../documents/routes.js";
import { guidePage } from "../guide/page.js";
import { inboxPage } from "../inbox/page.js";
import { RULE_ROUTES } from "../rules/routes.js";
import { searchPage } from "../search/page.js";
import { settingsPage } from "../settings/page.js";
import { channelsPage } from "../threads/browse.js";
import { threadPage } from "../threads/page.js";
import { homePage } from "./home.js";

/** @typedef {{title: Live<string>, element: HTMLElement, onShown?: () => void}} Page */
/** @typedef {(workspace: Workspace, end: AbortSignal, ...ids: string[]) => Promise<Page>} Open */

/** @type {[RegExp, Open][]} */
const ROUTES = [
  [/^$/, homePage],
  [/^\/threads\/([\w-]+)(?:\/([\w-]+))?$/, threadPage],
  [/^\/channels(?:\/(archived))?$/, channelsPage],
  [/^\/search$/, searchPage],
  [/^\/inbox$/, inboxPage],
  [/^\/activity(\/(?:day|month|all))?$/, activityPage],
  ...documentRoutes,
  ...RULE_ROUTES,
  [/^\/settings(?:\/([\w-]+)(?:\/([\w-]+))?)?$/, settingsPage],
  [/^\/guide$/, guidePage],
];

/** @param {string} path Below the workspace. */
export function hasPage(path) {
  return ROUTES.some(([pattern]) => pattern.test(path));
}

/**
 * @param {Workspace} workspace
 * @param {string} path
 * @param {AbortSignal} lifetime Ends when the reader leaves the page.
 */
export async function pageAt(workspace, path, lifetime) {
  for (const [pattern, open] of ROUTES) {
    const match = pattern.exec(path);
    if (match) {
      return open(workspace, lifetime, ...match.slice(1));
    }
  }
  throw new Error("there is no page at this address");
}
