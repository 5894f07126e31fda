/** @import { Choice } from "byline-api" */
/** @import { Child } from "../page/dom.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { Problem, explain, ignoreProblem } from "../api/problem.js";
import { codeBlock } from "../markdown/highlight.js";
import { proseFollower } from "../markdown/prose.js";
import { Autosave } from "../page/autosave.js";
import { button } from "../page/controls.js";
import { openFormDialog } from "../page/dialog.js";
import { el, fill } from "../page/dom.js";
import { navigate } from "../page/router.js";
import { redactLikewise } from "../redaction/erased-text.js";
import { isRedaction } from "../redaction/facts.js";
import { conflictPanel } from "./conflict.js";
import { formatOf, readVersion } from "./content.js";
import { withEndingsOf, withLineFeeds } from "./line-endings.js";

/**
 * What a text was made from: a version of a document, of an installed rule, or of both.
 * @typedef {{baseVersion?: number, ruleVersion?: number}} Base
 */

/** @typedef {Base & {content: unknown}} Edit */

/**
 * @typedef {object} Task
 * @property {string} name What the draft is kept under.
 * @property {AbortSignal} lifetime
 * @property {string} kind
 * @property {unknown} content What the editor starts with.
 * @property {Base} base Of that content.
 * @property {string | null} [artifactId]
 * @property {() => Promise<unknown>} [reread] That content, after a redaction.
 * @property {string} action The label of the button that saves.
 * @property {(edit: Edit) => Promise<unknown>} save
 * @property {string} exit Where saving and cancelling lead.
 * @property {Child} [alternative]
 */

/** Source beside its preview. What is typed outlasts the tab, a failure and a conflict. */
export class Editor {
  #workspace;
  #task;
  #format;
  /** @type {Autosave<Base & {text: string}>} */
  #autosave;
  /** @type {Base} */
  #base;
  /** The text that the edit began with or was last merged with, in its own line endings. */
  #original;
  #readOriginal;
  #showProse;
  #saveButton = button("button primary", () => this.#save());
  #source = el("textarea", { class: "source", "aria-label": "Source", dir: "auto" });
  #preview = el("div", { class: "document-text" });
  #problem = el("p", { class: "problem", role: "alert" });
  #note = el("p", { class: "hint", role: "status" });
  #panel = el("div", { hidden: true });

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
    this.#showProse = proseFollower(workspace, this.#preview, { artifactId: task.artifactId });

    this.#original = this.#format.toText(task.content);
    this.#readOriginal = task.reread;
    const { text, ...base } = this.#autosave.value ?? { text: this.#original, ...task.base };
    this.#base = base;
    this.#source.value = text;
    this.#source.spellcheck = this.#format.language === "markdown";
    this.#note.textContent = this.#autosave.value ? "These are your unsaved changes." : "";
    this.#source.addEventListener("input", () => this.#changed());
    this.#source.addEventListener("keydown", (event) => {
      if ((event.ctrlKey || event.metaKey) && ["s", "Enter"].includes(event.key)) {
        event.preventDefault();
        this.#saveButton.click();
      }
    });
    this.#drawPreview();
    this.writing = this.#layOut();
    this.element = el("div", { class: "editor" }, this.#panel, this.writing);
    this.#followRedactions();
  }

  get base() {
    return this.#base;
  }

  /** @returns {Edit} */
  edit() {
    const text = withEndingsOf(this.#source.value, this.#original);
    return { content: this.#format.toContent(text), ...this.#base };
  }

  forgetDraft() {
    this.#autosave.finish();
  }

  /**
   * Offers a way on from a save that failed because someone else's came first.
   * @protected
   * @param {unknown} error
   */
  async recover(error) {
    if (!isConflict(error)) {
      throw error;
    }
    await this.resolveConflict();
  }

  /** Has the server merge what was typed with the latest version, and asks where the two clash. */
  async resolveConflict() {
    const { api } = this.#workspace;
    const artifactId = String(this.#task.artifactId);
    const path = /** @type {const} */ (`/artifacts/${artifactId}/merge`);
    const { content, baseVersion } = this.edit();
    const merge = await api.postWithoutRetry(path, { content, baseVersion });
    const { currentVersion } = merge;

    /** @param {Choice[]} choices */
    const goOn = async (choices) => {
      const request = { content, baseVersion, currentVersion, choices };
      const merged = await api.postWithoutRetry(path, request);
      this.#readOriginal = () => readVersion(api, artifactId, currentVersion);
      this.#original = this.#format.toText(await this.#readOriginal());
      const note = `Merged with version ${currentVersion}, and not saved yet.`;
      this.rebase({ baseVersion: currentVersion }, note, this.#format.toText(merged.content));
    };
    this.showPanel(conflictPanel(merge, { goOn, goBack: () => this.showPanel(null) }));
  }

  /**
   * Goes on from another version.
   * @param {Base} base
   * @param {string} note
   * @param {string} [text] What was typed, merged with that version.
   */
  rebase(base, note, text = this.#source.value) {
    this.#base = { ...this.#base, ...base };
    this.#source.value = text;
    this.#changed();
    this.#note.textContent = note;
    this.showPanel(null);
  }

  /**
   * @protected
   * @param {HTMLElement | null} panel It takes the place of the text.
   */
  showPanel(panel) {
    fill(this.#panel, panel);
    this.#panel.hidden = !panel;
    this.writing.hidden = Boolean(panel);
    (panel ?? this.#source).focus();
  }

  /** What has been erased must not stay on the screen, nor come back with the next save. */
  #followRedactions() {
    let reading = Promise.resolve();
    this.#workspace.stream.entries.listen((entries) => {
      const about = entries.filter(isRedaction).map(({ resourceId }) => resourceId);
      if (about.length > 0) {
        reading = reading.then(() => this.#redact()).catch(ignoreProblem);
      }
      if (!this.#panel.hidden && about.includes(this.#task.artifactId)) {
        this.showPanel(null);
      }
    }, this.#task.lifetime);
  }

  async #redact() {
    const content = await this.#readOriginal?.();
    const text = content === undefined ? this.#original : this.#format.toText(content);
    if (text === this.#original) {
      return;
    }
    const [before, after] = [withLineFeeds(this.#original), withLineFeeds(text)];
    const cleaned = this.#isEdited() ? redactLikewise(this.#source.value, before, after) : after;
    this.#original = text;
    this.#source.value = cleaned ?? this.#source.value;
    this.#changed();
    const outcome = cleaned === undefined ? "Take it out of your edit too" : "It is gone here too";
    this.#note.textContent = `An admin has redacted some of this text. ${outcome}.`;
    if (!this.#panel.hidden) {
      this.showPanel(null);
    }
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
    return this.#source.value !== withLineFeeds(this.#original);
  }

  #changed() {
    if (this.#isEdited()) {
      this.#autosave.save({ text: this.#source.value, ...this.#base });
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
      await this.recover(error);
    }
  }
}

/** @param {unknown} error */
export function isConflict(error) {
  return error instanceof Problem && error.code === "edit_conflict";
}
