/** @import { DocumentView } from "./view.js" */
import { isSameSet, withTicks } from "../diff/sets.js";
import { allGroups } from "../members/credit.js";
import { holds } from "../members/roles.js";
import { openFormDialog } from "../page/dialog.js";
import { el } from "../page/dom.js";
import { field } from "../page/form.js";

export const ADMINS_REVIEW = "No reviewer can decide any longer, so the admins who can edit it do.";

/** @param {DocumentView} view */
export function openDetailsDialog({ workspace, id, latest }) {
  const { api, members } = workspace;
  let opened = latest.value;
  const name = el("input", { required: true, dir: "auto", value: opened.name });
  const able = members.all().filter(({ kind, role, removedAt }) => {
    return kind === "person" && holds(role, "member") && !removedAt;
  });
  const people = [able, allGroups(workspace)]
    .flatMap((some) => some.sort((a, b) => a.name.localeCompare(b.name)))
    .map((member) => {
      const box = el("input", {
        type: "checkbox",
        checked: opened.reviewerIds.includes(member.id),
      });
      return { member, box };
    });

  /** @param {string[]} ids */
  const offered = (ids) => ids.filter((id) => people.some(({ member }) => member.id === id));

  async function save() {
    const now = await api.get(`/artifacts/${id}`);
    const ticked = people.filter(({ box }) => box.checked).map(({ member }) => member.id);
    const ticks = { opened: offered(opened.reviewerIds), ticked };
    const reviewerIds = offered(withTicks(now.reviewerIds, ticks));
    const isRenamed = name.value !== opened.name;
    const isTicked = !isSameSet(ticks.opened, ticked);

    const clashes = [
      isRenamed &&
        ![opened.name, name.value].includes(now.name) &&
        `Someone else has renamed it “${now.name}” meanwhile. Save again to use your name.`,
      isTicked &&
        !isSameSet(reviewerIds, ticked) &&
        "Someone else has changed the reviewers meanwhile. The ticks now show their changes and " +
          "yours, so check them and save again.",
    ].filter(Boolean);
    if (clashes.length > 0) {
      opened = now;
      name.value = isRenamed ? name.value : now.name;
      people.forEach(({ member, box }) => (box.checked = reviewerIds.includes(member.id)));
      throw new Error(clashes.join(" "));
    }
    if (isRenamed || isTicked) {
      await api.patch(`/artifacts/${id}`, {
        name: isRenamed ? name.value : undefined,
        reviewerIds: isTicked ? reviewerIds : undefined,
      });
    }
  }

  const reviewers = el(
    "fieldset",
    { class: "reviewers" },
    el("legend", {}, "Reviewers"),
    el("p", { class: "hint" }, "Only they decide on its proposals. With none, any editor does."),
    opened.adminsReview && el("p", { class: "verdict warning" }, ADMINS_REVIEW),
    ...people.map(({ member, box }) =>
      field(`${member.name}${member.kind === "group" ? " (group)" : ""}`, box),
    ),
  );
  openFormDialog("Name and reviewers", "Save", save, field("Name", name), reviewers);
}
