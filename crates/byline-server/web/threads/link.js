/** @import { ThreadView } from "./page.js" */
import { ignoreProblem } from "../api/problem.js";
import { el, words } from "../page/dom.js";
import { paths } from "../page/router.js";
import { titleOf } from "./direct.js";

/**
 * A link to a thread, under the title that it has now.
 * @param {ThreadView} view
 * @param {string} id
 * @param {string} [untilKnown]
 */
export function threadLink({ workspace, lifetime }, id, untilKnown = "thread") {
  const { threads } = workspace;
  const title = words(untilKnown);
  threads.watch(() => {
    const thread = threads.get(id);
    title.textContent = thread ? titleOf(workspace, thread) : title.textContent;
  }, lifetime);
  threads.find(id).catch(ignoreProblem);
  return el("a", { href: paths.thread(id) }, title);
}
