/** @import { Child } from "./dom.js" */
import { el, fill } from "./dom.js";

/** @typedef {{label: Child[], choose: () => void}} Choice */

let lastId = 0;

/** A list to choose from while the keyboard stays in a text box. */
export class Choices {
  #input;
  /** @type {Choice[]} */
  #choices = [];
  #index = 0;

  /**
   * @param {HTMLElement} input
   * @param {string} label
   */
  constructor(input, label) {
    lastId += 1;
    this.#input = input;
    this.element = el("ul", {
      class: "choices",
      id: `choices-${lastId}`,
      role: "listbox",
      "aria-label": label,
      hidden: true,
      // A press would otherwise take the focus from the text box.
      onmousedown: (event) => event.preventDefault(),
    });
    input.setAttribute("aria-autocomplete", "list");
    input.setAttribute("aria-controls", this.element.id);
  }

  /**
   * @param {Choice[]} choices
   * @param {{keepPlace?: boolean}} [options]
   */
  offer(choices, { keepPlace = false } = {}) {
    this.#choices = choices;
    const rows = choices.map(({ label, choose }, index) => {
      const id = `${this.element.id}-${index}`;
      return el("li", { id, role: "option", onclick: choose }, ...label);
    });
    fill(this.element, ...rows);
    this.element.hidden = rows.length === 0;
    this.#select(keepPlace && this.#index < rows.length ? this.#index : 0);
  }

  /**
   * @param {KeyboardEvent} event
   * @param {string[]} [choosers] The keys that choose.
   * @returns {boolean} Whether the key was for the list.
   */
  takeKey(event, choosers = ["Enter"]) {
    const count = this.#choices.length;
    if (count === 0 || event.shiftKey || event.isComposing) {
      return false;
    }
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      this.#select((this.#index + (event.key === "ArrowDown" ? 1 : count - 1)) % count);
    } else if (choosers.includes(event.key)) {
      this.#choices[this.#index]?.choose();
    } else {
      return false;
    }
    event.preventDefault();
    return true;
  }

  /** @param {number} index */
  #select(index) {
    this.#index = index;
    const rows = [...this.element.children];
    rows.forEach((row, place) => (row.ariaSelected = String(place === index)));
    const selected = rows[index];
    if (selected) {
      this.#input.setAttribute("aria-activedescendant", selected.id);
      selected.scrollIntoView({ block: "nearest" });
    } else {
      this.#input.removeAttribute("aria-activedescendant");
    }
  }
}
