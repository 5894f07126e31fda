/** @import { Workspace } from "../workspace/workspace.js" */
import { holds } from "../members/roles.js";
import { button } from "../page/controls.js";
import { openFormDialog } from "../page/dialog.js";
import { el } from "../page/dom.js";
import { field } from "../page/form.js";

/**
 * @typedef {object} Redactable
 * @property {string} title
 * @property {string} goes What is erased, and what stays.
 * @property {string[]} paths What to redact, such as `/runs/ID`.
 * @property {boolean} [byText] Only the text that the admin gives is erased from it.
 */

/**
 * It is not autosaved, since what is typed here is a secret.
 * @param {Workspace} workspace
 * @param {Redactable} thing
 */
export function openRedactDialog({ api }, { title, goes, paths, byText }) {
  const left = [...paths];
  const reason = el("input", { autocomplete: "off", dir: "auto" });
  const text = el("textarea", {
    class: "source",
    rows: "3",
    required: true,
    autocomplete: "off",
    spellcheck: "false",
  });
  text.value = String(getSelection() ?? "").trim();

  async function redact() {
    const request = { text: byText && text.value, reason: reason.value || undefined };
    for (const path of [...left]) {
      await api.post(`${path}/redact`, request);
      // Pressing again after a failure goes on from there.
      left.shift();
    }
  }

  const dialog = openFormDialog(
    title,
    "Redact for good",
    redact,
    el("p", {}, goes, " ", el("strong", {}, "This cannot be undone.")),
    byText && field("Text to erase", text, "Exactly as it stands, and at least 6 characters."),
    field("Reason", reason, "Optional. It stays on record, so leave the secret out."),
  );
  dialog.classList.add("grave");
  (byText ? text : reason).focus();
}

/**
 * It is shown only to admins.
 * @param {Workspace} workspace
 * @param {AbortSignal} lifetime
 * @param {Redactable} thing
 */
export function redactButton(workspace, lifetime, thing) {
  const element = button("button small", () => openRedactDialog(workspace, thing), "Redact…");
  workspace.role.watch((role) => (element.hidden = !holds(role, "admin")), lifetime);
  return element;
}
