/** @import { ThreadView } from "./page.js" */
import { names } from "../members/audience.js";
import { el, fill } from "../page/dom.js";

const MOST_NAMED = 3;

/**
 * Who else is typing in a thread. It keeps its height, so that nothing moves.
 * @param {ThreadView} view
 */
export function typingLine({ workspace, thread, lifetime }) {
  const element = el("p", { class: "typing clipped" });

  function draw() {
    const ids = workspace.presence.typingIn(thread.id).filter((id) => id !== workspace.me.id);
    const who = ids.length > MOST_NAMED ? ["Several people"] : names(workspace, ids);
    fill(element, ...who, ids.length > 0 && ` ${ids.length === 1 ? "is" : "are"} typing…`);
  }

  workspace.presence.changes.listen(draw, lifetime);
  draw();
  return element;
}
