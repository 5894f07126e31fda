/** @import { Spark } from "byline-api" */
/** @import { Child } from "../page/dom.js" */
import { el, words } from "../page/dom.js";
import { pageHeader } from "../page/frame.js";
import { Live } from "../page/live.js";
import { actionLabel } from "../settings/access/actions.js";

/** @type {Record<Spark, string>} */
export const TRIGGERS = {
  entry: "On an entry",
  schedule: "On a schedule",
  webhook: "By webhook",
  manual: "By hand",
};

/** @type {Record<string, string>} The rights and the steps whose names say too little. */
const LABELS = {
  open: "Read threads",
  record: "Use hosted bots",
  send_http: "Send requests",
  use_connector: "Use connectors",
  http: "Send request",
};

/** @param {string} name Of a right, or of what a step does. */
export function labelOf(name) {
  return LABELS[name] ?? actionLabel(name);
}

/**
 * @param {string} title
 * @param {[href: string, label: string] | null} up
 * @param {Child} tools
 * @param {HTMLElement} body
 */
export function rulePage(title, up, tools, body) {
  const parent = up && el("a", { href: up[0] }, words(up[1]));
  const header = pageHeader({ title: words(title), parent, back: up?.[0] }, tools);
  const pane = { class: "settings-pane rules", tabindex: "0", "aria-label": "Content" };
  body.classList.add("settings-body");
  const element = el("div", { class: "sheet" }, header, el("section", pane, body));
  return { title: new Live(title), element };
}
