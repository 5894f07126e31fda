// The dialogs that change a thread: for everyone, and for the reader alone.

/** @import { Notify, Thread } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { holds } from "../members/roles.js";
import { openFormDialog } from "../page/dialog.js";
import { el } from "../page/dom.js";
import { field, options } from "../page/form.js";
import { isChannel } from "./lineage.js";

/** @type {[Notify, string][]} */
const LEVELS = [
  ["mentions", "Mentions, replies and direct messages"],
  ["all", "Every message"],
  ["none", "Nothing"],
];

/**
 * Only what is changed here is sent, so a dialog that has been left open undoes nothing else.
 * @param {Workspace} workspace
 * @param {Thread} thread
 */
export function openDetailsDialog({ api, threads, role }, thread) {
  const text = { autocomplete: "off", dir: "auto" };
  const title = el("input", { ...text, required: true, value: thread.title });
  const description = el("input", { ...text, value: thread.description });
  const isDefault = el("input", { type: "checkbox", checked: thread.isDefault });
  const changed = (/** @type {HTMLInputElement} */ { value, defaultValue }) => {
    return value === defaultValue ? undefined : value;
  };

  async function save() {
    const change = {
      title: changed(title),
      description: changed(description),
      isDefault: isDefault.checked === isDefault.defaultChecked ? undefined : isDefault.checked,
    };
    threads.put(await api.patch(`/threads/${thread.id}`, change));
  }

  const mayBeDefault = isChannel(thread) && !thread.private && holds(role.value, "admin");
  openFormDialog(
    isChannel(thread) ? "Name and description" : "Rename",
    "Save",
    save,
    field("Title", title),
    isChannel(thread) && field("Description", description, "Optional. What it is for."),
    mayBeDefault && field("Default channel", isDefault, "Newcomers join it."),
  );
}

/**
 * @param {Workspace} workspace
 * @param {Thread} thread
 */
export function openNotifyDialog({ marks }, { id }) {
  const level = el("select", {}, ...options(LEVELS));
  level.value = marks.of(id).notify ?? "mentions";
  const save = () => marks.change(id, { notify: /** @type {Notify} */ (level.value) });
  const hint = "What reaches your inbox also reaches your devices, if you have set that up.";
  openFormDialog("Notifications", "Save", save, field("Send to my inbox", level, hint));
}
