import { button } from "./controls.js";
import { el } from "./dom.js";

/**
 * Text to be taken elsewhere, such as a key or a command.
 * @param {string} text
 * @param {string} [hint]
 */
export function copyable(text, hint) {
  const code = el("code", {}, text);
  const copy = button("button small", onclick, "Copy");
  copy.setAttribute("aria-live", "polite");

  async function onclick() {
    try {
      await navigator.clipboard.writeText(text);
      copy.textContent = "Copied";
    } catch {
      // Browsers give no clipboard to a page on plain HTTP.
      getSelection()?.selectAllChildren(code);
      copy.textContent = "Selected";
    }
  }

  const note = hint && el("p", { class: "hint" }, hint);
  return el("div", { class: "copyable" }, el("div", {}, code, copy), note);
}
