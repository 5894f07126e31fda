/** @import { Choice, Conflict, Merge } from "byline-api" */
/** @import { Child } from "../page/dom.js" */
import { changedWords } from "../diff/view.js";
import { button } from "../page/controls.js";
import { el } from "../page/dom.js";
import { form } from "../page/form.js";

/**
 * @typedef {object} Ways
 * @property {(choices: Choice[]) => Promise<void>} goOn
 * @property {() => void} goBack
 */

/**
 * Asks what to keep in each place where the server found that both sides clash.
 * @param {Merge} merge
 * @param {Ways} ways
 */
export function conflictPanel({ conflicts, currentVersion }, { goOn, goBack }) {
  /** @type {Choice[]} */
  const choices = [];

  /**
   * @param {Conflict} conflict
   * @param {number} index
   */
  function question(conflict, index) {
    /** @type {(label: string, choice: Choice) => HTMLElement} */
    const answer = (label, choice) => {
      const onchange = () => (choices[index] = choice);
      const radio = el("input", { type: "radio", name: `${index}`, required: true, onchange });
      return el("label", {}, radio, label, " ", choice !== "both" && sideOf(conflict, choice));
    };
    return el(
      "fieldset",
      { class: "clash" },
      el("legend", {}, `Place ${index + 1} of ${conflicts.length}`, placeOf(conflict)),
      answer("Keep this edit", "yours"),
      answer(`Keep version ${currentVersion}`, "current"),
      !conflict.holdsOne && answer("Keep both", "both"),
    );
  }

  const advice =
    conflicts.length > 0
      ? "Nothing is lost. Choose what to keep where the two clash, and all other changes are kept."
      : "Nothing is lost. The two fit together, so check the result before saving.";
  return changedMeanwhile(
    "The document has changed since this edit began",
    "Merge and review",
    { goOn: () => goOn(choices), goBack },
    el("p", { class: "hint" }, advice),
    ...conflicts.map(question),
  );
}

/**
 * What an editor shows in place of its text, when someone else has saved first.
 * @param {string} title
 * @param {string} action
 * @param {{goOn: () => Promise<void>, goBack: () => void}} ways
 * @param {Child[]} content
 */
export function changedMeanwhile(title, action, { goOn, goBack }, ...content) {
  const panel = form(action, goOn, el("h3", {}, title), ...content);
  const back = button("button", goBack, "Back to the text");
  panel.append(el("div", { class: "actions" }, panel.lastElementChild, back));
  panel.classList.add("conflict");
  panel.tabIndex = -1;
  return panel;
}

/** @param {Conflict} conflict */
export function placeOf({ line, path }) {
  return line ? `, at line ${line}` : path && `, at ${path}`;
}

/**
 * What one side has where the two clash, with its new words picked out.
 * @param {Conflict} conflict
 * @param {"current" | "yours"} side
 * @param {string} [nothing] What to say if it has nothing there.
 */
export function sideOf(conflict, side, nothing = "Removed") {
  /** @param {unknown} value */
  const asText = (value) => String((conflict.line ? value : JSON.stringify(value, null, 2)) ?? "");
  const text = asText(conflict[side]);
  const isRemoved = text === "" || (text === "[]" && !conflict.holdsOne);
  const removed = el("span", { class: "absent" }, nothing);
  const shown = isRemoved ? removed : changedWords(asText(conflict.base), text, "ins");
  return el("span", { class: "clash-text" }, shown);
}
