/** @import { Child } from "./dom.js" */
import { explain } from "../api/problem.js";
import { el } from "./dom.js";
import { press } from "./press.js";

let lastId = 0;

/**
 * @param {string} label
 * @param {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} control
 * @param {string} [hint]
 */
export function field(label, control, hint) {
  lastId += 1;
  control.id = `field-${lastId}`;
  const hintId = `${control.id}-hint`;
  if (hint) {
    control.setAttribute("aria-describedby", hintId);
  }
  return el(
    "div",
    { class: control.type === "checkbox" ? "field check" : "field" },
    el("label", { for: control.id }, label),
    control,
    hint && el("p", { class: "hint", id: hintId }, hint),
  );
}

/** @param {[value: string, label: string][]} choices */
export function options(choices) {
  return choices.map(([value, label]) => el("option", { value }, label));
}

/**
 * A form that is submitted once at a time, and shows the server's reason if it fails.
 * @param {string} action The label of its button.
 * @param {() => Promise<unknown>} submit
 * @param {Child[]} fields
 */
export function form(action, submit, ...fields) {
  const problem = el("p", { class: "problem", role: "alert" });
  const button = el("button", { class: "button primary" }, action);

  async function send() {
    problem.textContent = "";
    await submit();
    delete element.dataset.unsent;
  }

  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    press(button, send).catch((error) => (problem.textContent = explain(error)));
  }

  /** @param {Event} event */
  function oninput({ target }) {
    if (target instanceof HTMLTextAreaElement) {
      element.dataset.unsent = "";
    }
  }

  const attributes = { class: "form", method: "post", onsubmit, oninput };
  const element = el("form", attributes, ...fields, problem, button);
  return element;
}

/** Whether a form on the screen has long text that is neither sent nor autosaved. */
export function hasUnsentForm() {
  return document.querySelector("form[data-unsent]:not([data-autosaved] *)") !== null;
}
