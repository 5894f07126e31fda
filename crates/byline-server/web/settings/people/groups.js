/** @import { Group } from "byline-api" */
/** @import { Form } from "../kit/forms.js" */
/** @import { Row, View } from "../kit/listing.js" */
import { avatar } from "../../members/avatar.js";
import { holds } from "../../members/roles.js";
import { among } from "../kit/forms.js";
import { listing, removal } from "../kit/listing.js";
import { nameOf, present, tag } from "../kit/parts.js";
import { keepers } from "./members.js";

/** @type {import("../sections.js").Section} */
export const groups = {
  path: "groups",
  title: "Groups",
  needs: "viewer",
  about: "Mention a group, give it access, or make it a reviewer. Only its managers change it.",
  draw: async (view) => [
    await listing(view, {
      title: "Groups",
      load: () => view.api.list("/groups"),
      changes: ({ payload }) => payload.type.startsWith("signal.group."),
      empty: "No groups yet. A member can make one, such as @oncall or @design.",
      actions: [holds(view.role.value, "member") && ["New group", () => newGroupForm(view)]],
      row: (group) => row(view, group),
    }),
  ],
};

/** @param {View} view */
function people(view) {
  const all = present(view).filter(({ kind }) => kind === "person");
  return among(all.sort((a, b) => a.name.localeCompare(b.name)));
}

/**
 * @param {View} view
 * @param {Group} group
 * @returns {Row}
 */
function row(view, group) {
  const { id, name, memberIds, managerIds } = group;
  const names = (/** @type {string[]} */ ids) => ids.map((it) => nameOf(view, it)).join(", ");
  const manages = managerIds.includes(view.me.id) && holds(view.role.value, "member");
  /** @returns {Form} */
  const takeOver = () => ({
    action: "Take over",
    about: "You become a manager. This is announced in each private thread that the group opens.",
    danger: true,
    submit: () => view.api.post(`/groups/${id}/takeover`, {}),
  });
  return {
    lead: avatar({ id, name, kind: "group", role: null }),
    name,
    badges: [memberIds.includes(view.me.id) && tag("you are in it", "good")],
    facts: [names(memberIds) || "Nobody is in it", `Managed by ${names(managerIds) || "nobody"}`],
    actions: [
      manages && ["Change", () => changeForm(view, group)],
      manages && removal(view, "Remove", `/groups/${id}`, "The access that it gives ends at once."),
      !manages && view.role.value === "owner" && ["Take over", takeOver],
    ],
  };
}

/**
 * @param {View} view
 * @returns {Form}
 */
function newGroupForm(view) {
  return {
    action: "Create group",
    fields: [
      { name: "name", label: "Name", example: "oncall", hint: "It is mentioned as @name." },
      {
        name: "memberIds",
        label: "In it",
        type: "several",
        choices: people(view),
        value: [view.me.id],
      },
    ],
    submit: (values) => view.api.post("/groups", values),
  };
}

/**
 * It sends only the ticks that have changed, so it undoes nothing that another manager has done.
 * @param {View} view
 * @param {Group} group
 * @returns {Form}
 */
function changeForm(view, group) {
  /** @type {(some: string[], others: string[]) => string[]} */
  const without = (some, others) => some.filter((id) => !others.includes(id));
  const able = among(keepers(view));
  const managers = group.managerIds.filter((id) => able.some(([known]) => known === id));
  return {
    action: "Save",
    about: "Whoever you add reads all that is private and open to this group.",
    fields: [
      { name: "memberIds", label: "In it", type: "several", choices: people(view) },
      { name: "managerIds", label: "Managers", type: "several", choices: able },
    ],
    values: group,
    submit: ({ memberIds, managerIds }) => {
      return view.api.patch(`/groups/${group.id}`, {
        addMemberIds: without(memberIds, group.memberIds),
        removeMemberIds: without(group.memberIds, memberIds),
        addManagerIds: without(managerIds, managers),
        removeManagerIds: without(managers, managerIds),
      });
    },
  };
}
