/** @import { Mistake } from "byline-api" */
/** @import { Task } from "../documents/editor.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
/** @import { Edited } from "./versions.js" */
import { explain } from "../api/problem.js";
import { Editor } from "../documents/editor.js";
import { el, fill } from "../page/dom.js";
import { ruleConflictPanel } from "./conflict.js";
import { checkRule, ruleReview } from "./review.js";
import { isStaleRule } from "./versions.js";

const TYPING_PAUSE = 300;

/** A rule's text, with the server's check of it in the preview's place. */
export class RuleEditor extends Editor {
  #workspace;
  #rule;
  #reminder = el("div", { class: "reminder" });

  /**
   * @param {Workspace} workspace
   * @param {Task} task
   * @param {Edited} [rule]
   */
  constructor(workspace, task, rule) {
    super(workspace, task);
    this.#workspace = workspace;
    this.#rule = rule;
    const source = /** @type {HTMLTextAreaElement} */ (this.element.querySelector("textarea"));
    const verdict = el("div", { "aria-live": "polite" });
    this.element.querySelector(".preview")?.replaceChildren(this.#reminder, verdict);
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

  /** @param {HTMLElement} [changes] Someone else's, to keep beside the text. */
  remind(changes) {
    fill(this.#reminder, changes);
  }

  /**
   * @override
   * @protected
   * @param {unknown} problem
   */
  async recover(problem) {
    if (!this.#rule || !isStaleRule(problem)) {
      return super.recover(problem);
    }
    const edit = { rule: this.#rule, base: this.base.ruleVersion ?? 0, problem };
    const panel = await ruleConflictPanel(this.#workspace, edit, {
      goOn: (ruleVersion, merged, reminder) => {
        const now = ruleVersion ? `an edit of version ${ruleVersion}` : "a new rule";
        this.remind(reminder);
        this.rebase({ ruleVersion }, `This is now ${now}, and is not saved yet.`, merged);
      },
      goBack: () => this.showPanel(null),
    });
    this.showPanel(panel);
  }
}
