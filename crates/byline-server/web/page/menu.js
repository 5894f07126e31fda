/** @import { Command } from "../search/commands.js" */
import { button, iconButton } from "./controls.js";
import { el } from "./dom.js";
import { icon } from "./icon.js";
import { showModal } from "./modal.js";

const GAP = 4;

/**
 * A button that opens a short menu beside itself.
 * @param {string} label
 * @param {() => Command[]} commands
 */
export function menuButton(label, commands) {
  const opener = iconButton("more", label, () => openMenu(opener, label, commands()));
  opener.ariaHasPopup = "menu";
  return opener;
}

/**
 * As a modal dialog it closes on Escape, and gives the focus back.
 * @param {HTMLElement} opener
 * @param {string} label
 * @param {Command[]} commands
 */
function openMenu(opener, label, commands) {
  const items = commands.map((command) => {
    function choose() {
      dialog.close();
      return command.run();
    }
    return Object.assign(button("", choose, icon(command.icon), command.label), {
      role: "menuitem",
    });
  });
  const dialog = el(
    "dialog",
    { class: "menu", "aria-label": label },
    el("div", { role: "menu" }, ...items),
  );
  dialog.addEventListener("keydown", ({ key }) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[key] ?? 0;
    const index = items.findIndex((item) => item === document.activeElement);
    items.at((index + step) % items.length)?.focus();
  });

  showBeside(opener, dialog);
}

/**
 * Shows a small dialog below a button or above it, and within the screen. A click outside closes it.
 * @param {HTMLElement} opener
 * @param {HTMLDialogElement} dialog
 */
export function showBeside(opener, dialog) {
  const { top, right, bottom } = opener.getBoundingClientRect();
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  showModal(dialog);
  const { offsetWidth, offsetHeight } = dialog;
  const fitsBelow = bottom + GAP + offsetHeight < innerHeight;
  dialog.style.left = `${Math.max(right - offsetWidth, GAP)}px`;
  dialog.style.top = `${Math.max(fitsBelow ? bottom + GAP : top - GAP - offsetHeight, GAP)}px`;
}
