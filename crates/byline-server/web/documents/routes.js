/** @import { Open } from "../workspace/routes.js" */
import { amendPage, resolvePage } from "../proposals/amend.js";
import { proposalPage } from "../proposals/page.js";
import { blamePage } from "./blame.js";
import { editPage } from "./edit.js";
import { historyPage } from "./history.js";
import { documentsPage } from "./list.js";
import { readPage } from "./read.js";

/** @type {[RegExp, Open][]} */
export const routes = [
  [/^\/documents(?:\/(archived))?$/, documentsPage],
  [/^\/documents\/([\w-]+)$/, readPage],
  [/^\/documents\/([\w-]+)\/edit$/, editPage],
  [/^\/documents\/([\w-]+)\/history(?:\/(\d+))?$/, historyPage],
  [/^\/documents\/([\w-]+)\/blame$/, blamePage],
  [/^\/proposals\/([\w-]+)$/, proposalPage],
  [/^\/proposals\/([\w-]+)\/edit$/, amendPage],
  [/^\/proposals\/([\w-]+)\/resolve$/, resolvePage],
];
