/** @import { Open } from "../workspace/routes.js" */
import { open as editPage } from "./edit.js";
import { open as listPage } from "./list.js";
import { open as rulePage } from "./page.js";
import { open as runPage } from "./run.js";

/** @type {[RegExp, Open][]} */
export const RULE_ROUTES = [
  [/^\/rules$/, listPage],
  [/^\/rules\/([^/]+)$/, rulePage],
  [/^\/(?:rule-drafts|rules\/([^/]+)\/edit)$/, editPage],
  [/^\/rule-runs\/(\w+)$/, runPage],
];
