/** @import { Workspace } from "../workspace/workspace.js" */
import { newIdempotencyKey } from "../api/retry.js";
import { openDialog } from "../page/dialog.js";
import { el } from "../page/dom.js";
import { field, form } from "../page/form.js";
import { navigate, paths } from "../page/router.js";

/** @param {Workspace} workspace */
export function openNewThreadDialog({ api, threads }) {
  // Trying the same thing again makes no second thread, and an edit makes it a new request.
  let key = newIdempotencyKey();
  const oninput = () => (key = newIdempotencyKey());
  const title = el("input", { required: true, autocomplete: "off", dir: "auto", oninput });
  const isPrivate = el("input", { type: "checkbox", oninput });

  async function create() {
    const request = { title: title.value, private: isPrivate.checked };
    const thread = await api.post("/threads", request, key);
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
