// Changing one's words: editing, the versions that it leaves, and deleting.

/** @import { Entry } from "byline-api" */
/** @import { ThreadView } from "../threads/page.js" */
import { isDirectWrite } from "../entries/stamp.js";
import { renderProse } from "../markdown/prose.js";
import { Autosave } from "../page/autosave.js";
import { button } from "../page/controls.js";
import { attempt, confirmFirst, openDialog } from "../page/dialog.js";
import { el } from "../page/dom.js";
import { form } from "../page/form.js";
import { whenClosed } from "../page/modal.js";
import { moment } from "../page/time.js";
import { mentionCompletion } from "../threads/completion.js";
import { onWritingKeys } from "../threads/keys.js";

const CLASH = "It has been edited elsewhere meanwhile. Save again to replace that with this.";

/**
 * @param {Entry} entry
 * @param {ThreadView} view
 */
export function mayEdit(entry, { workspace, access }) {
  const { payload, authorId } = entry;
  const isOwnWords = payload.type === "chat" && !payload.attribution && !payload.shared;
  return isOwnWords && isDirectWrite(entry) && authorId === workspace.me.id && access.mayPost.value;
}

/**
 * @param {Entry} entry
 * @param {ThreadView} view
 */
export function mayDelete({ payload, authorId, actingFor }, { workspace: { me } }) {
  return payload.type === "chat" && !payload.handover && [authorId, actingFor].includes(me.id);
}

/**
 * The box that takes a message's place while it is edited. What is typed outlasts the tab.
 * @param {Entry} entry
 * @param {ThreadView} view
 * @param {() => void} onDone
 */
export function editBox(entry, view, onDone) {
  const { workspace, messages } = view;
  const draft = editDraft(entry, view);
  const text = el("textarea", { rows: "1", dir: "auto", "aria-label": "Edit the message" });
  let base = draft.value?.base ?? messages.textOf(entry);
  text.value = draft.value?.text ?? base;
  const completion = mentionCompletion(workspace, text);

  function finish() {
    draft.discard();
    onDone();
  }

  async function save() {
    const [typed, now] = [text.value.trimEnd(), messages.textOf(entry)];
    if (typed !== base && typed !== now) {
      if (now !== base) {
        base = now;
        throw new Error(CLASH);
      }
      text.readOnly = true;
      const saving = workspace.api.patch(`/entries/${entry.id}`, { text: typed });
      await saving.finally(() => (text.readOnly = false));
    }
    finish();
  }

  const box = el("div", { class: "composer-box" }, text);
  const element = form("Save", save, completion.element, box, button("button", finish, "Cancel"));
  element.className = "composer editing";
  element.dataset.autosaved = "";
  text.addEventListener("input", () => draft.save({ base, text: text.value }));
  onWritingKeys(text, completion, { Enter: () => element.requestSubmit(), Escape: finish });
  return element;
}

/**
 * @param {Entry} entry
 * @param {ThreadView} view
 * @returns {Autosave<{base: string, text: string}>}
 */
export function editDraft({ id }, { workspace }) {
  return new Autosave(workspace.memory, `editing:${id}`);
}

/**
 * @param {Entry} entry
 * @param {ThreadView} view
 */
export function openVersions({ id }, { workspace, stretch }) {
  return attempt("The earlier versions did not load", async () => {
    const versions = await workspace.api.list(`/entries/${id}/versions`);
    const rows = versions.map(async ({ ts, text }, index) => {
      const label = el("p", { class: "hint" }, index === 0 ? "Posted " : "Edited ", moment(ts));
      return el("li", {}, label, el("div", { class: "box" }, await renderProse(workspace, text)));
    });
    const list = el("ul", { class: "feedback-list" }, ...(await Promise.all(rows)).reverse());
    const [dialog, open] = [openDialog("Edit history", list), new AbortController()];
    whenClosed(dialog, () => open.abort());
    const isShown = (/** @type {string} */ erased) => versions.some((it) => it.id === erased);
    stretch.redactions.listen((erased) => isShown(erased) && dialog.close(), open.signal);
  });
}

/**
 * @param {Entry} entry
 * @param {ThreadView} view
 */
export function askToDelete(entry, view) {
  const consequence = "Its words, earlier versions and files are erased for everyone, for good.";
  confirmFirst("Delete this message?", consequence, "Delete", async () => {
    await view.workspace.api.delete(`/entries/${entry.id}`);
    editDraft(entry, view).discard();
  });
}
