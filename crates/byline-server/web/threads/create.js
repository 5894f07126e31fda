/** @import { Workspace } from "../workspace/workspace.js" */
import { openDialog } from "../page/dialog.js";
import { el } from "../page/dom.js";
import { field, form } from "../page/form.js";
import { navigate, paths } from "../page/router.js";

/** @param {Workspace} workspace */
export function openNewThreadDialog({ api, threads }) {
  const title = el("input", { required: true, autocomplete: "off", dir: "auto" });
  const isPrivate = el("input", { type: "checkbox" });

  async function create() {
    const request = { title: title.value, private: isPrivate.checked };
    const thread = await api.post("/threads", request);
    threads.put(thread);
    navigate(paths.thread(thread.id));
  }

  openDialog(
    "New thread",
    form(
      "Create thread",
      create,
      field("Title", title),
      field("Private", isPrivate, "Open only to you and those who are added."),
    ),
  );
}
