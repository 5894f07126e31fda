/** @import { Child } from "../page/dom.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { Problem, explain } from "../api/problem.js";
import { codeBlock } from "../markdown/highlight.js";
import { proseFollower } from "../markdown/prose.js";
import { Autosave } from "../page/autosave.js";
import { button } from "../page/controls.js";
import { openFormDialog } from "../page/dialog.js";
import { el, fill } from "../page/dom.js";
import { navigate } from "../page/router.js";
import { conflictPanel } from "./conflict.js";
import { formatOf } from "./content.js";

/**
 * @typedef {object} Task
 * @property {string} name What the draft is kept under.
 * @property {AbortSignal} lifetime
 * @property {string} kind
 * @property {unknown} content What the editor starts with.
 * @property {{artifactId: string, version: number} | null} base Null if nothing exists yet.
 * @property {string} action The label of the button that saves.
 * @property {(edit: {content: unknown, baseVersion?: number}) => Promise<unknown>} save
 * @property {string} exit Where saving and cancelling lead.
 * @property {Child} [alternative]
 */

/** Source beside its preview. What is typed outlasts the tab, a failure and a conflict. */
export class Editor {
  #workspace;
  #task;
  #format;
  /** @type {Autosave<{text: string, baseVersion?: number}>} */
  #autosave;
  #baseVersion;
  #showProse;
  #saveButton = button("button primary", () => this.#save());
  #source = el("textarea", { class: "source", "aria-label": "Source", dir: "auto" });
  #preview = el("div", { class: "document-text" });
  #problem = el("p", { class: "problem", role: "alert" });
  #note = el("p", { class: "hint", role: "status" });
  #conflict = el("div", { hidden: true });

  /**
   * @param {Workspace} workspace
   * @param {Task} task
   */
  constructor(workspace, task) {
    this.#workspace = workspace;
    this.#task = task;
    this.#format = formatOf(task.kind);
    this.#autosave = new Autosave(workspace.memory, `edit:${task.name}`);
    this.#autosave.follow(() => this.#leave(), task.lifetime);
    this.#saveButton.textContent = task.action;
    this.#showProse = proseFollower(workspace, this.#preview);

    const fresh = { text: this.#format.toText(task.content), baseVersion: task.base?.version };
    const draft = this.#autosave.value ?? fresh;
    this.#baseVersion = draft.baseVersion;
    this.#source.value = draft.text;
    this.#source.spellcheck = this.#format.language === "markdown";
    this.#note.textContent = draft === fresh ? "" : "These are your unsaved changes.";
    this.#source.addEventListener("input", () => this.#changed());
    this.#source.addEventListener("keydown", (event) => {
      if ((event.ctrlKey || event.metaKey) && ["s", "Enter"].includes(event.key)) {
        event.preventDefault();
        this.#saveButton.click();
      }
    });
    this.#drawPreview();
    this.writing = this.#layOut();
    this.element = el("div", { class: "editor" }, this.#conflict, this.writing);
  }

  edit() {
    return { content: this.#format.toContent(this.#source.value), baseVersion: this.#baseVersion };
  }

  forgetDraft() {
    this.#autosave.finish();
  }

  /** Sets what was typed against the latest version, and lets its writer choose where they clash. */
  async resolveConflict() {
    const path = /** @type {const} */ (`/artifacts/${this.#task.base?.artifactId}`);
    const { api } = this.#workspace;
    const { toText, toContent } = this.#format;
    const [base, latest] = await Promise.all([
      api.get(path, { version: String(this.#baseVersion) }),
      api.get(path),
    ]);
    const texts = {
      base: toText(base.content),
      theirs: toText(latest.content),
      yours: toText(toContent(this.#source.value)),
    };
    const panel = conflictPanel(texts, latest.version, (merged) => {
      if (merged !== null) {
        this.#baseVersion = latest.version;
        this.#source.value = merged;
        this.#changed();
        this.#note.textContent = `Merged with version ${latest.version}, and not saved yet.`;
      }
      this.#showConflict(null);
    });
    this.#showConflict(panel);
  }

  /** @param {HTMLElement | null} panel */
  #showConflict(panel) {
    fill(this.#conflict, panel);
    this.#conflict.hidden = !panel;
    this.writing.hidden = Boolean(panel);
    (panel ?? this.#source).focus();
  }

  #layOut() {
    const preview = { class: "preview", tabindex: "0", "aria-label": "Preview" };
    const panes = el(
      "div",
      { class: "panes" },
      this.#source,
      el("section", preview, this.#preview),
    );
    const flip = button("button flip", () => {
      flip.textContent = panes.classList.toggle("previewing") ? "Write" : "Preview";
    });
    flip.textContent = "Preview";
    const actions = el(
      "div",
      { class: "actions" },
      el("div", { class: "editor-state" }, this.#problem, this.#note),
      flip,
      button("button", () => this.#cancel(), "Cancel"),
      this.#task.alternative,
      this.#saveButton,
    );
    return el("div", { class: "writing" }, panes, actions);
  }

  #isEdited() {
    return this.#source.value !== this.#format.toText(this.#task.content);
  }

  #changed() {
    if (this.#isEdited()) {
      this.#autosave.save({ text: this.#source.value, baseVersion: this.#baseVersion });
    } else {
      this.#autosave.discard();
    }
    this.#problem.textContent = "";
    this.#drawPreview();
  }

  #drawPreview() {
    const { language } = this.#format;
    if (language === "markdown") {
      void this.#showProse(this.#source.value);
    } else {
      fill(this.#preview, codeBlock(this.#source.value, language));
    }
  }

  #leave() {
    // Someone who has gone elsewhere during a save stays there.
    if (this.element.isConnected) {
      navigate(this.#task.exit);
    }
  }

  #cancel() {
    const discard = async () => {
      this.#autosave.discard();
      this.#leave();
    };
    if (this.#isEdited()) {
      const warning = el("p", {}, "What you have typed here is not saved anywhere else.");
      openFormDialog("Discard your changes?", "Discard", discard, warning);
    } else {
      void discard();
    }
  }

  async #save() {
    this.#source.readOnly = true;
    this.#problem.textContent = "";
    try {
      await this.#saveOrResolve();
    } catch (error) {
      this.#problem.textContent = explain(error);
    }
    this.#source.readOnly = false;
  }

  async #saveOrResolve() {
    try {
      await this.#task.save(this.edit());
      this.forgetDraft();
      this.#leave();
    } catch (error) {
      if (!isConflict(error)) {
        throw error;
      }
      await this.resolveConflict();
    }
  }
}

/** @param {unknown} error */
export function isConflict(error) {
  return error instanceof Problem && error.code === "edit_conflict";
}
