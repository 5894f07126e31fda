/** @import { Entry } from "byline-api" */
/** @import { ThreadView } from "./page.js" */
import { prepareEntries } from "../entries/prepare.js";
import { renderEntry } from "../entries/renderers.js";
import { el, fill } from "../page/dom.js";

/** The message that a side thread hangs from, above its replies. Other threads have none. */
export class RootMessage {
  element = el("div", { class: "root-message" });
  /** @type {Entry[]} It, once it is loaded. */
  entries = [];

  #view;

  /** @param {ThreadView} view */
  constructor(view) {
    const { workspace, thread, lifetime } = view;
    this.#view = view;
    workspace.stream.entries.listen((entries) => {
      const redactions = entries.filter(({ payload }) => payload.type === "signal.entry.redacted");
      if (redactions.some(({ resourceId }) => resourceId === thread.rootEntryId)) {
        this.#show(this.entries.map((entry) => ({ ...entry, payload: { type: "redacted" } })));
      }
    }, lifetime);
  }

  async load() {
    const { workspace, thread } = this.#view;
    if (thread.rootEntryId) {
      const entries = [await workspace.api.get(`/entries/${thread.rootEntryId}`)];
      await prepareEntries(this.#view, entries, entries);
      this.#show(entries);
    }
  }

  /** @param {Entry[]} entries */
  #show(entries) {
    this.entries = entries;
    fill(this.element, ...entries.map((entry) => renderEntry(entry, this.#view)));
  }
}
