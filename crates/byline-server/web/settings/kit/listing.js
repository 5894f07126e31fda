// Lists, declared as data.

/** @import { Entry } from "byline-api" */
/** @import { Child } from "../../page/dom.js" */
/** @import { Channel } from "../../page/live.js" */
/** @import { Workspace } from "../../workspace/workspace.js" */
/** @import { Form } from "./forms.js" */
import { ignoreProblem } from "../../api/problem.js";
import { button } from "../../page/controls.js";
import { el, fill } from "../../page/dom.js";
import { icon } from "../../page/icon.js";
import { openForm } from "./forms.js";

/** @typedef {Workspace & {lifetime: AbortSignal}} View A workspace, while one page is open. */
/** @typedef {[label: string, prepare: () => Form | Promise<Form>]} Action It opens a form. */

/**
 * @typedef {object} Row
 * @property {string} name
 * @property {string} [href]
 * @property {Child} [lead]
 * @property {Child[]} [badges]
 * @property {(string | false | null | undefined)[]} [facts]
 * @property {Child} [body]
 * @property {(Action | Element | false)[]} [actions]
 */

/**
 * @template T
 * @typedef {object} Listing
 * @property {string} title
 * @property {(most: number) => Promise<T[]>} load
 * @property {number} [pageSize] For a long list, newest first: how many more are shown at a time.
 * @property {(item: T) => Row} row
 * @property {string} empty What to do next, when there is nothing to list.
 * @property {(Action | false)[]} [actions]
 * @property {(entry: Entry) => boolean} [changes] Which entries call for reading it again.
 * @property {Channel<void>} [reloads] Each message on it has the list read again.
 * @property {number} [every] Milliseconds between reads, for what changes with no entry to say so.
 */

/**
 * @param {string} title
 * @param {Child[]} tools
 * @param {Child[]} content
 */
export function panel(title, tools, ...content) {
  const actions = el("div", { class: "actions" }, ...tools);
  const head = el("div", { class: "panel-head" }, el("h3", { tabindex: "-1" }, title), actions);
  return el("section", { class: "setting-panel" }, head, ...content);
}

/**
 * @param {Row[]} rows
 * @param {string} empty
 * @param {() => unknown} [done] Called after any action.
 */
export function rowList(rows, empty, done) {
  if (rows.length === 0) {
    return el("p", { class: "card vacant" }, empty);
  }
  return el("ul", { class: "card items" }, ...rows.map((row) => rowOf(row, done)));
}

/**
 * @param {Row} row
 * @param {() => unknown} [done]
 */
function rowOf({ name, href, lead, badges = [], facts = [], body, actions = [] }, done) {
  const buttons = actions.map((action) => {
    if (!Array.isArray(action)) {
      return action;
    }
    const [label, prepare] = action;
    const title = `${label}: ${name}`;
    const element = button("button small", () => openForm(title, prepare, done), label);
    element.setAttribute("aria-label", title);
    return element;
  });
  const title = el("bdi", {}, href ? el("a", { href }, name) : name);
  const line = facts.flatMap((fact) => (fact ? el("bdi", {}, fact) : []));
  const text = el(
    "div",
    { class: "item-text" },
    el("div", { class: "item-name" }, title, ...badges),
    line.length > 0 && el("p", { class: "hint item-facts" }, ...line),
  );
  const tools = buttons.some(Boolean) && el("div", { class: "actions" }, ...buttons);
  const rest = body && el("div", { class: "item-body" }, body);
  return el("li", {}, lead, text, tools, href && icon("back"), rest);
}

/**
 * A list that stays current, with the forms that change it.
 * @template T
 * @param {View} view
 * @param {Listing<T>} spec
 */
export async function listing({ stream, lifetime }, spec) {
  const { title, load, row, empty, actions = [], every, pageSize = Infinity } = spec;
  const { changes = mayChangeSettings } = spec;
  const list = el("div");
  const tools = actions.map((action, index) => {
    const style = index === 0 ? "button primary" : "button";
    return action && button(style, () => openForm(...action, refresh), action[0]);
  });
  const older = button("button", showOlder, "Show older");
  const foot = el("div", { class: "panel-foot" }, older);
  const element = panel(title, tools, list, foot);
  let most = pageSize;
  let shown = "";

  async function draw() {
    // One more than is shown tells whether there are older ones.
    const wanted = most;
    const loaded = await load(wanted + 1);
    const items = loaded.slice(0, wanted);
    foot.hidden = loaded.length <= wanted;
    if (JSON.stringify(items) !== shown) {
      shown = JSON.stringify(items);
      const focused = list.querySelector(":focus");
      fill(list, rowList(items.map(row), empty, refresh));
      if (focused) {
        const twin = [...list.querySelectorAll("button")].find(
          (b) => labelOf(b) === labelOf(focused),
        );
        (twin ?? element.querySelector("h3"))?.focus();
      }
    }
  }

  function showOlder() {
    most += pageSize;
    return refresh();
  }

  // Reads take turns, so that an old answer never replaces a newer one.
  let drawing = draw();
  function refresh() {
    return (drawing = drawing.then(draw).catch(ignoreProblem));
  }

  await drawing;
  stream.entries.listen((entries) => {
    if (entries.some(changes)) {
      void refresh();
    }
  }, lifetime);
  spec.reloads?.listen(refresh, lifetime);
  if (every && !lifetime.aborted) {
    const timer = setInterval(() => document.hidden || refresh(), every);
    lifetime.addEventListener("abort", () => clearInterval(timer));
  }
  return element;
}

/** @param {Entry} entry */
export function mayChangeSettings({ threadId, payload }) {
  const isEverydayWork = /^signal\.(artifact|proposal|feedback|thread|access|session)\./;
  return !threadId && !isEverydayWork.test(payload.type);
}

/** @param {Element} control */
function labelOf(control) {
  return control.getAttribute("aria-label") ?? control.textContent;
}

/**
 * An action that deletes something, once its consequence has been read.
 * @param {View} view
 * @param {string} label
 * @param {string} path
 * @param {string} about
 * @returns {Action}
 */
export function removal({ api }, label, path, about) {
  return [label, () => ({ action: label, about, danger: true, submit: () => api.delete(path) })];
}
