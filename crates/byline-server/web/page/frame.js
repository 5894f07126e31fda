/** @import { Child } from "./dom.js" */
import { arrange, el } from "./dom.js";
import { icon } from "./icon.js";
import { paths } from "./router.js";

/**
 * A page's top bar. On a phone it leads back, since the sidebar is not in sight.
 * @param {object} parts
 * @param {Child} parts.title
 * @param {Child} [parts.parent] A line above the title.
 * @param {Child} [parts.about] What goes below it.
 * @param {string} [parts.back]
 * @param {Child[]} tools
 */
export function pageHeader({ title, parent, about, back = paths.home }, ...tools) {
  return el(
    "header",
    { class: "thread-header" },
    el("a", { class: "icon-button back", href: back, "aria-label": "Back" }, icon("back")),
    el(
      "div",
      { class: "thread-title" },
      parent && el("p", { class: "parent clipped" }, parent),
      el("h2", { class: "clipped" }, title),
      about,
    ),
    ...tools,
  );
}

/**
 * A page whose content scrolls, in a column, below the bars that stay.
 * @param {Child[]} bars
 * @param {Child[]} content
 */
export function sheet(bars, ...content) {
  const body = { class: "sheet-body", tabindex: "0", "aria-label": "Content" };
  return el("div", { class: "sheet" }, ...bars, el("section", body, ...content));
}

/**
 * @param {string} label
 * @param {[href: string, label: string][]} links
 * @param {string} current The `href` of the one that is open.
 */
export function tabLinks(label, links, current) {
  const tabs = links.map(([href, text]) => {
    return el("a", { href, "aria-current": href === current && "page" }, text);
  });
  return el("nav", { class: "sheet-tabs", "aria-label": label }, ...tabs);
}

/**
 * A list under a heading, both hidden while it is empty.
 * @param {string} title
 * @param {string} look
 * @param {Child} [tool]
 */
export function listSection(title, look, tool) {
  const list = el("ul", { class: look });
  const heading = el("div", { class: "sheet-heading" }, el("h3", {}, title), tool);
  const element = el("section", { class: "stacked", "aria-label": title }, heading, list);
  /** @param {HTMLElement[]} rows */
  function show(rows) {
    arrange(list, rows);
    element.hidden = rows.length === 0;
  }
  show([]);
  return { element, show };
}
