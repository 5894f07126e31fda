/** @import { Open } from "../workspace/routes.js" */
import { button } from "../page/controls.js";
import { openFormDialog } from "../page/dialog.js";
import { el } from "../page/dom.js";
import { field } from "../page/form.js";
import { navigate, paths } from "../page/router.js";
import { readVersion } from "./content.js";
import { Editor } from "./editor.js";
import { documentPage, openDocument } from "./view.js";

/** @type {Open} */
export async function editPage(workspace, lifetime, id) {
  const { api } = workspace;
  const view = await openDocument(workspace, lifetime, id);
  const { kind, content, version } = view.latest.value;
  if (!view.access.mayPost.value) {
    throw new Error("you can only read this document; to edit it, ask to be made an editor");
  }

  const editor = new Editor(workspace, {
    name: id,
    lifetime,
    kind,
    content,
    base: { baseVersion: version },
    artifactId: id,
    reread: () => readVersion(api, id, version),
    action: "Save",
    save: (edit) => api.post(`/artifacts/${id}/edits`, edit),
    exit: paths.document(id),
    alternative: button("button", openProposeDialog, "Propose instead"),
  });

  // A restored backup lacks the versions that were made after it.
  if (Number(editor.base.baseVersion) > version) {
    const loss = "The version that this edit began with was lost when a backup was restored.";
    editor.rebase({ baseVersion: version }, `${loss} Saving replaces version ${version}.`);
  }

  function openProposeDialog() {
    const rationale = el("input", { autocomplete: "off", dir: "auto" });

    async function propose() {
      const request = { artifactId: id, rationale: rationale.value || undefined, ...editor.edit() };
      const proposal = await api.post("/proposals", request);
      editor.forgetDraft();
      navigate(paths.proposal(proposal.id));
    }

    const hint = "Optional. The document stays as it is until someone else accepts this.";
    openFormDialog("Propose this change", "Propose", propose, field("Why", rationale, hint));
  }

  return documentPage(view, "/edit", editor.element);
}
