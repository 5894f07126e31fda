/** @import { Clash } from "../diff/merge.js" */
/** @import { Child } from "../page/dom.js" */
import { merge } from "../diff/merge.js";
import { changedWords } from "../diff/view.js";
import { button } from "../page/controls.js";
import { el } from "../page/dom.js";

/**
 * Asks what to keep in each place that both sides changed. Every other change is kept.
 * @param {Clash} texts
 * @param {number} version The version that is "theirs".
 * @param {(merged: string | null) => void} onDone Given null if the writer goes back instead.
 */
export function conflictPanel(texts, version, onDone) {
  const pieces = merge(texts);
  const clashes = pieces.filter((piece) => typeof piece !== "string");
  /** @type {Map<Clash, string>} */
  const chosen = new Map();

  /**
   * @param {Clash} clash
   * @param {number} index
   */
  function question(clash, index) {
    const { base, yours, theirs } = clash;
    const both = theirs + (/[^\n]$/.test(theirs) ? "\n" : "") + yours;
    const shown = (/** @type {string} */ text) => {
      const removed = el("span", { class: "absent" }, "Removed");
      return el("span", { class: "clash-text" }, text ? changedWords(base, text, "ins") : removed);
    };
    /** @type {(label: string, text: string, sample?: Child) => HTMLElement} */
    const answer = (label, text, sample) => {
      const onchange = () => chosen.set(clash, text);
      const radio = el("input", { type: "radio", name: `${index}`, required: true, onchange });
      return el("label", {}, radio, label, " ", sample);
    };
    return el(
      "fieldset",
      { class: "clash" },
      el("legend", {}, `Place ${index + 1} of ${clashes.length}`),
      answer("Keep this edit", yours, shown(yours)),
      answer(`Keep version ${version}`, theirs, shown(theirs)),
      answer("Keep both", both),
    );
  }

  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    onDone(pieces.map((piece) => (typeof piece === "string" ? piece : chosen.get(piece))).join(""));
  }

  const advice =
    clashes.length > 0
      ? "Nothing is lost. Choose what to keep where the two clash, and all other changes are kept."
      : "Nothing is lost. The two fit together line by line, so check the result before saving.";
  return el(
    "form",
    { class: "conflict stacked", tabindex: "-1", onsubmit },
    el("h3", {}, "The document has changed since this edit began"),
    el("p", { class: "hint" }, advice),
    ...clashes.map(question),
    el(
      "div",
      { class: "actions" },
      el("button", { class: "button primary" }, "Merge and review"),
      button("button", () => onDone(null), "Back to the text"),
    ),
  );
}
