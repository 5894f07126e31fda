// The one way that the pages make elements. A string is always text, and is never parsed.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | boolean | undefined | ((event: Event) => void)>} Attributes */

/**
 * Makes an element. An attribute that is a function, such as `onclick`, is a listener.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 */
export function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name.replace(/^on/, ""), value);
    } else if (value !== false && value !== undefined) {
      element.setAttribute(name, value === true ? "" : value);
    }
  }
  fill(element, ...children);
  return element;
}

/**
 * Replaces an element's children, leaving out those that are absent.
 * @param {Element} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flatMap((child) => child || []));
}

/**
 * Someone's words within a line of ours, kept from reordering what is around them.
 * @param {string} text
 * @param {string} [className]
 */
export function words(text, className) {
  return el("bdi", { class: className }, text);
}

/**
 * Sets an element's children without moving those that stay, which would cost them the focus.
 * @param {Element} parent
 * @param {Element[]} children
 */
export function arrange(parent, children) {
  const wanted = new Set(children);
  [...parent.children].forEach((child) => wanted.has(child) || child.remove());
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) {
      next = next.nextElementSibling;
    } else {
      parent.insertBefore(child, next);
    }
  }
}

/**
 * Gives an item the same element for as long as it is the same object, to go with `arrange`.
 * @template {object} T
 * @param {(item: T) => HTMLElement} draw
 */
export function drawnOnce(draw) {
  /** @type {WeakMap<T, HTMLElement>} */
  const drawn = new WeakMap();
  return (/** @type {T} */ item) => {
    const element = drawn.get(item) ?? draw(item);
    drawn.set(item, element);
    return element;
  };
}
