// The named texts of an approval, which whoever approves may edit.

/** @import { Approval } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { changesView } from "../diff/view.js";
import { revealUnseen } from "../markdown/highlight.js";
import { Autosave } from "../page/autosave.js";
import { button } from "../page/controls.js";
import { arrange, el, fill, words } from "../page/dom.js";

/** @typedef {Record<string, string>} Texts */

const EMOJI = /(\p{Emoji}\uFE0F?(?:\u200D\p{Extended_Pictographic}\uFE0F?)*)/u;

/** What a person has read of an approval's texts, and what they have made of them. */
export class ApprovalTexts {
  element = el("div", { class: "stacked" });
  /** @type {number | undefined} The one that the person has read, which their decision names. */
  revision;

  /** @type {Approval | undefined} */
  #approval;
  /** @type {Texts | undefined} As they stood at `revision`. A reload forgets them. */
  #read;
  /** @type {Map<string, NamedText>} */
  #parts = new Map();
  /** @type {Autosave<{revision?: number, edits: Texts}>} */
  #autosave;
  #onChange;

  /**
   * @param {Workspace} workspace
   * @param {string} id
   * @param {AbortSignal} lifetime
   * @param {() => void} onChange Called when the person has changed something.
   */
  constructor({ memory }, id, lifetime, onChange) {
    this.#onChange = onChange;
    this.#autosave = new Autosave(memory, `approval:${id}`);
    this.#autosave.follow(() => this.finish(), lifetime);
    this.revision = this.#autosave.value?.revision;
  }

  /** Whether someone has changed them since the person read them. */
  get areUnread() {
    return this.revision !== this.#approval?.revision;
  }

  /** Those that the person has changed. */
  get edits() {
    const edited = [...this.#parts].filter(([, part]) => part.isEdited);
    return Object.fromEntries(edited.map(([name, part]) => [name, part.box.value]));
  }

  /** @param {Approval} approval */
  show(approval) {
    const { revision, mayDecide, texts } = approval;
    const kept = new Map(Object.entries(this.#autosave.value?.edits ?? {}));
    this.#approval = approval;
    if (!mayDecide || Object.keys(texts).length === 0 || (this.revision ?? revision) === revision) {
      [this.revision, this.#read] = [revision, texts];
    }
    const parts = Object.entries(texts).map(([name, text]) => {
      const part =
        this.#parts.get(name) ?? new NamedText(name, text, kept.get(name), () => this.#save());
      part.show(text, this.#read?.[name] ?? text, mayDecide);
      return /** @type {const} */ ([name, part]);
    });
    this.#parts = new Map(parts);
    const elements = parts.map(([, part]) => part.element);
    arrange(this.element, elements);
    this.element.hidden = parts.length === 0;
    if (Object.keys(this.edits).length === 0) {
      this.#autosave.discard();
    }
  }

  markRead() {
    this.revision = this.#approval?.revision;
    this.#save();
  }

  /** A redaction may have erased words that only the comparison still shows. */
  forgetEarlier() {
    this.#read = undefined;
  }

  /** The person's decision has been taken, so their edits are done with. */
  finish() {
    this.#autosave.finish();
    this.#parts.forEach((part) => part.close());
    this.#onChange();
  }

  #save() {
    this.#autosave.save({ revision: this.revision, edits: this.edits });
    this.#onChange();
  }
}

/**
 * A text with nothing in it left unseen, but for the joiners within its emoji.
 * @param {string} text
 */
function revealed(text) {
  const parts = text.replaceAll("\r\n", "\n").split(EMOJI);
  return parts.map((part, index) => (index % 2 ? part : revealUnseen(part))).join("");
}

/** @param {string} text */
export function textBlock(text) {
  return el("p", { class: "rationale text", dir: "auto" }, revealed(text));
}

/** One text, with the box that it is edited in. */
class NamedText {
  element = el("div", { class: "named-text" });
  box = el("textarea", { dir: "auto", rows: "3" });

  #standing = el("div", { class: "stacked" });
  #note = el("p", { class: "caption" });
  #toggle;
  #name;
  #text;
  #isOpen;

  /**
   * @param {string} name
   * @param {string} text
   * @param {string | undefined} edit What an earlier visit left in the box.
   * @param {() => void} onChange
   */
  constructor(name, text, edit, onChange) {
    this.#name = name;
    this.#text = text;
    this.#isOpen = edit !== undefined;
    this.box.value = edit ?? "";
    this.box.setAttribute("aria-label", `Your version of ${name}`);
    this.box.addEventListener("input", onChange);
    this.#toggle = button("button small", async () => {
      this.#isOpen = !this.#isOpen;
      this.box.value = this.#text;
      onChange();
      this.box.focus();
    });
    const head = el("div", { class: "actions" }, words(name, "caption"), this.#toggle);
    fill(this.element, head, this.#standing, this.#note, this.box);
  }

  get isEdited() {
    // A box gives every line ending as a line feed.
    return this.#isOpen && this.box.value !== this.#text.replace(/\r\n?/g, "\n");
  }

  close() {
    this.#isOpen = false;
  }

  /**
   * @param {string} text As it stands.
   * @param {string} read As the person last read it.
   * @param {boolean} mayEdit
   */
  show(text, read, mayEdit) {
    // A box that holds no edit would otherwise put back the words that someone has replaced.
    if (!this.isEdited && text !== this.#text) {
      this.box.value = text;
    }
    this.#text = text;
    this.#isOpen &&= mayEdit || this.isEdited;
    fill(
      this.#standing,
      text !== read && changesView(revealed(read), revealed(text)),
      textBlock(text),
    );
    this.#note.textContent = mayEdit ? "Your version" : "Your version, which was not used";
    this.#note.hidden = this.box.hidden = !this.#isOpen;
    this.box.readOnly = !mayEdit;
    const label = this.#isOpen ? "Discard edit" : "Edit";
    this.#toggle.textContent = label;
    this.#toggle.setAttribute("aria-label", `${label}: ${this.#name}`);
    this.#toggle.hidden = !mayEdit && !this.#isOpen;
  }
}
