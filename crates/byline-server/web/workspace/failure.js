/** @import { Page } from "./routes.js" */
import { explain } from "../api/problem.js";
import { emptyState } from "../page/controls.js";
import { el } from "../page/dom.js";
import { Live } from "../page/live.js";
import { paths } from "../page/router.js";

const TITLE = "This page is not available";

/**
 * @param {unknown} error
 * @returns {Page}
 */
export function failurePage(error) {
  const back = el("a", { class: "button", href: paths.home }, "Back to the threads");
  return { title: new Live(TITLE), element: emptyState(TITLE, explain(error), back) };
}
