/** @import { Child } from "./dom.js" */
import { el } from "./dom.js";
import { icon } from "./icon.js";
import { press } from "./press.js";

/**
 * @param {string} className
 * @param {() => void} onclick Work that takes time must return its promise: see `press`.
 * @param {Child[]} label
 */
export function button(className, onclick, ...label) {
  const element = el("button", { type: "button", class: className }, ...label);
  element.addEventListener("click", () => press(element, onclick));
  return element;
}

/**
 * @param {Parameters<typeof icon>[0]} name
 * @param {string} label
 * @param {() => void} onclick
 */
export function iconButton(name, label, onclick) {
  const element = button("icon-button", onclick, icon(name));
  element.setAttribute("aria-label", label);
  element.title = label;
  return element;
}

/**
 * What stands in for content that is not there, and says what to do next.
 * @param {string} title
 * @param {string} advice
 * @param {Child[]} actions
 */
export function emptyState(title, advice, ...actions) {
  return el(
    "div",
    { class: "empty" },
    el("h2", {}, title),
    el("p", {}, advice),
    el("div", { class: "actions" }, ...actions),
  );
}

/**
 * @param {number} count
 * @param {string} what What is counted, for screen readers.
 * @param {string} [look]
 * @param {boolean} [hasMore] Whether there are more than were counted.
 */
export function countBadge(count, what, look = "", hasMore = false) {
  const figure = count > 99 ? "99+" : `${count}${hasMore ? "+" : ""}`;
  return el(
    "span",
    { class: `count ${look}` },
    figure,
    el("span", { class: "unseen" }, ` ${what}`),
  );
}
