/** @import { Workspace } from "../workspace/workspace.js" */
import { openDialog } from "../page/dialog.js";
import { el } from "../page/dom.js";
import { field, form } from "../page/form.js";
import { navigate, paths } from "../page/router.js";

/** @param {Workspace} workspace */
export function openNewThreadDialog({ api, threads }) {
  const title = el("input", { required: true, autocomplete: "off", dir: "auto" });
  const description = el("input", { autocomplete: "off", dir: "auto" });
  const isPrivate = el("input", { type: "checkbox" });

  async function create() {
    const request = {
      title: title.value,
      description: description.value,
      private: isPrivate.checked,
    };
    const thread = await api.post("/threads", request);
    threads.put(thread);
    navigate(paths.thread(thread.id));
  }

  openDialog(
    "New channel",
    form(
      "Create channel",
      create,
      field("Title", title),
      field("Description", description, "Optional. What it is for."),
      field("Private", isPrivate, "Open only to you and those who are added."),
    ),
  );
}
