/** @import { Workspace } from "../workspace/workspace.js" */
import { ignoreProblem } from "../api/problem.js";
import { autosaveDialog } from "../page/autosave.js";
import { openFormDialog } from "../page/dialog.js";
import { el } from "../page/dom.js";
import { field, options } from "../page/form.js";
import { navigate, paths } from "../page/router.js";
import { formatOf } from "./content.js";

/** @param {Workspace} workspace */
export async function openNewDocumentDialog({ api, memory }) {
  const kinds = (await api.get("/kinds").catch(ignoreProblem))?.items ?? [];
  const defined = kinds.filter((kind) => !kind.builtIn);
  const name = el("input", { required: true, autocomplete: "off", dir: "auto" });
  const isPrivate = el("input", { type: "checkbox" });
  const builtIn = options([
    ["doc", "Text, in Markdown"],
    ["data", "Data, in JSON"],
  ]);
  const kind = el("select", { onchange: () => (seed.hidden = kind.value === "doc") }, ...builtIn);
  kind.append(...options(defined.map(({ name }) => [name, `${name}, in JSON`])));
  // A kind's schema may refuse an empty value, so JSON is given from the start.
  const json = el("textarea", { class: "source", rows: "6", spellcheck: "false" }, "{}");
  const seed = field("Content", json);
  seed.hidden = true;

  async function create() {
    const isText = kind.value === "doc";
    const content = isText ? "" : formatOf(kind.value).toContent(json.value);
    const request = { kind: kind.value, name: name.value, content, private: isPrivate.checked };
    const { id } = await api.post("/artifacts", request);
    navigate(paths.document(id, isText ? "/edit" : ""));
  }

  const dialog = openFormDialog(
    "New document",
    "Create document",
    create,
    field("Name", name),
    field("Kind", kind),
    seed,
    field("Private", isPrivate, "Open only to you and those who are added."),
  );
  autosaveDialog(dialog, memory, "new-document");
}
