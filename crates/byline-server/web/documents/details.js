/** @import { DocumentView } from "./view.js" */
import { holds } from "../members/roles.js";
import { openFormDialog } from "../page/dialog.js";
import { el } from "../page/dom.js";
import { field } from "../page/form.js";

/** @param {DocumentView} view */
export function openDetailsDialog({ workspace: { api, members }, id, latest }) {
  const { reviewerIds } = latest.value;
  const name = el("input", { required: true, dir: "auto", value: latest.value.name });
  const people = members
    .all()
    .filter(({ kind, role, removedAt }) => kind === "person" && holds(role, "member") && !removedAt)
    .sort((a, b) => a.name.localeCompare(b.name))
    .map((member) => {
      const box = el("input", { type: "checkbox", checked: reviewerIds.includes(member.id) });
      return { member, box };
    });

  function save() {
    const chosen = people.filter(({ box }) => box.checked).map(({ member }) => member.id);
    return api.patch(`/artifacts/${id}`, { name: name.value, reviewerIds: chosen });
  }

  const reviewers = el(
    "fieldset",
    { class: "reviewers" },
    el("legend", {}, "Reviewers"),
    el("p", { class: "hint" }, "Only they decide on its proposals. With none, any editor does."),
    ...people.map(({ member, box }) => field(member.name, box)),
  );
  openFormDialog("Name and reviewers", "Save", save, field("Name", name), reviewers);
}
