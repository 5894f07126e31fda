// What stands in for a page that is not there yet, or cannot be shown.

/** @import { Workspace } from "./workspace.js" */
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
  return { title: new Live(TITLE), element: emptyState(TITLE, explain(error), wayBack()) };
}

/**
 * @param {Workspace} workspace
 * @param {AbortSignal} lifetime
 */
export function loadingPage({ stream }, lifetime) {
  const note = el("p");
  const describe = () => {
    const isAway = !stream.connected.value || !navigator.onLine;
    note.textContent = isAway ? "Byline cannot be reached. This opens when it can." : "Loading…";
  };
  stream.connected.watch(describe, lifetime);
  return el("div", { class: "empty waiting" }, note, el("div", { class: "actions" }, wayBack()));
}

function wayBack() {
  return el("a", { class: "button", href: paths.home }, "Back to the threads");
}
