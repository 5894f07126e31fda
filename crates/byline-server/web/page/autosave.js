/** @import { Memory } from "./memory.js" */
import { randomId } from "../api/retry.js";
import { tabMemory } from "./memory.js";
import { whenClosed } from "./modal.js";

/**
 * @template T
 * @typedef {{value: T, savedAt: number}} Copy
 */

/**
 * Keeps what is being written, so that it outlasts the tab. Two tabs that write in the same place
 * share one copy until they differ, and then have one each.
 * @template T
 */
export class Autosave {
  #name;
  #copies;
  #ownIds = tabMemory.within("autosave");
  #id = "";
  /** @type {Copy<T> | null} As this tab last read or wrote it. */
  #copy = null;

  /**
   * Takes up this tab's own copy, or else the latest.
   * @param {Memory} memory
   * @param {string} name
   */
  constructor(memory, name) {
    this.#name = name;
    this.#copies = memory.within("autosave").within(name);
    const savedAt = (/** @type {string} */ id) => this.#read(id)?.savedAt ?? 0;
    const ids = this.#copies.names().filter(savedAt);
    ids.sort((a, b) => savedAt(b) - savedAt(a));
    this.#id = ids.find((id) => this.#isOwn(id)) ?? ids[0] ?? "";
    this.#copy = this.#read(this.#id);
  }

  get value() {
    return this.#copy?.value;
  }

  /** @param {T} value */
  save(value) {
    this.#write({ value, savedAt: Date.now() });
  }

  /** Its writer no longer wants it here. Another tab that is writing it keeps its own. */
  discard() {
    if (this.#isCurrent()) {
      // Other tabs take this for a change, where forgetting alone would tell them that it is sent.
      this.#copies.remember(this.#id, null);
      this.#copies.forget(this.#id);
    }
    this.#copy = null;
  }

  /** It has been sent, so no tab needs it. */
  finish() {
    if (this.#isCurrent()) {
      this.#copies.forget(this.#id);
    }
    this.#copy = null;
  }

  /**
   * Guards this tab's text from other tabs, for as long as it is on the screen.
   * @param {() => void} onFinished Called if another tab sends it.
   * @param {AbortSignal} lifetime
   */
  follow(onFinished, lifetime) {
    this.#copies.onChange((id, isForgotten) => {
      if (id !== this.#id || !this.#copy) {
        return;
      }
      if (isForgotten) {
        this.#copy = null;
        onFinished();
      } else if (this.#isOwn(id)) {
        this.#write(this.#copy);
      }
    }, lifetime);
  }

  /** @param {Copy<T>} copy */
  #write(copy) {
    if (!this.#isCurrent()) {
      this.#id = randomId();
    }
    this.#copy = copy;
    this.#copies.remember(this.#id, copy);
    this.#ownIds.remember(this.#name, this.#id);
  }

  /** @param {string} id */
  #read(id) {
    return this.#copies.recall(id, /** @type {Copy<T> | null} */ (null));
  }

  /** @param {string} id */
  #isOwn(id) {
    return id === this.#ownIds.recall(this.#name, "");
  }

  /** Whether the copy is still as this tab left it. */
  #isCurrent() {
    return this.#copy !== null && this.#read(this.#id)?.savedAt === this.#copy.savedAt;
  }
}

/**
 * Keeps a dialog's fields until it is closed, and fills in what a closed tab left in them.
 * It is not for a dialog that takes a secret.
 * @param {HTMLDialogElement} dialog
 * @param {Memory} memory
 * @param {string} name
 */
export function autosaveDialog(dialog, memory, name) {
  /** @type {Autosave<{value: string, checked?: boolean}[]>} */
  const autosave = new Autosave(memory, name);
  const controls = /** @type {HTMLInputElement[]} */ ([
    ...dialog.querySelectorAll("input, select, textarea"),
  ]);
  autosave.value?.forEach((state, index) => {
    const control = controls[index];
    if (control) {
      Object.assign(control, state).dispatchEvent(new Event("change", { bubbles: true }));
    }
  });

  const open = new AbortController();
  autosave.follow(() => dialog.close(), open.signal);
  dialog.dataset.autosaved = "";
  dialog.addEventListener("input", () => {
    autosave.save(controls.map(({ value, checked }) => ({ value, checked })));
  });
  whenClosed(dialog, () => {
    open.abort();
    autosave.discard();
  });
}
