/** @import { ThreadView } from "./page.js" */
import { ignoreProblem } from "../api/problem.js";
import { el, words } from "../page/dom.js";
import { paths } from "../page/router.js";

/**
 * A link to a thread, under the title that it has now.
 * @param {ThreadView} view
 * @param {string} id
 * @param {string} [untilKnown]
 */
export function threadLink({ workspace: { threads }, lifetime }, id, untilKnown = "thread") {
  const title = words(untilKnown);
  threads.watch(() => {
    title.textContent = threads.get(id)?.title ?? title.textContent;
  }, lifetime);
  threads.find(id).catch(ignoreProblem);
  return el("a", { href: paths.thread(id) }, title);
}
