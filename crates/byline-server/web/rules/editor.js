/** @import { Mistake } from "byline-api" */
/** @import { Task } from "../documents/editor.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { explain } from "../api/problem.js";
import { Editor } from "../documents/editor.js";
import { el, fill } from "../page/dom.js";
import { checkRule, ruleReview } from "./review.js";

const TYPING_PAUSE = 300;

/** A rule's text, with the server's check of it in the preview's place. */
export class RuleEditor extends Editor {
  /**
   * @param {Workspace} workspace
   * @param {Task} task
   */
  constructor(workspace, task) {
    super(workspace, task);
    const source = /** @type {HTMLTextAreaElement} */ (this.element.querySelector("textarea"));
    const verdict = el("div", { "aria-live": "polite" });
    this.element.querySelector(".preview")?.replaceChildren(verdict);
    let timer = 0;
    /** @type {string | undefined} */
    let checked;

    /** @param {Mistake} mistake */
    function reveal({ line, column }) {
      const lines = source.value.split("\n").slice(0, Number(line));
      const end = lines.join("\n").length;
      const rest = [...(lines.at(-1) ?? "")].slice(Number(column) - 1).join("");
      source.setSelectionRange(end - rest.length, end);
      source.focus();
    }

    async function check() {
      const text = source.value;
      if (text !== checked) {
        checked = text;
        const shown = await checkRule(workspace.api, text).then(
          (review) => ruleReview(review, reveal),
          (error) => el("p", { class: "problem" }, explain(error)),
        );
        if (text === checked) {
          fill(verdict, shown);
        }
      }
    }

    source.addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(check, TYPING_PAUSE);
    });
    // Resolving a conflict changes the text with no input, and then gives it the focus.
    source.addEventListener("focus", check);
    source.setSelectionRange(0, 0);
    this.element.classList.add("rule-editor");
    void check();
  }
}
