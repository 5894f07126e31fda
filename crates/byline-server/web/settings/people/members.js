/** @import { Member } from "byline-api" */
/** @import { Choices, Field, Form, Values } from "../kit/forms.js" */
/** @import { Action, View } from "../kit/listing.js" */
import { avatar } from "../../members/avatar.js";
import { holds } from "../../members/roles.js";
import { localMoment } from "../../page/time.js";
import { among } from "../kit/forms.js";
import { listing } from "../kit/listing.js";
import { present, tag } from "../kit/parts.js";
import { withHoldings } from "./holdings.js";

/** @type {Choices} */
const ROLES = [
  ["viewer", "Viewer: only reads"],
  ["member", "Member: posts and starts runs"],
  ["admin", "Admin: also invites and manages"],
  ["owner", "Owner: also sets models and budgets"],
];

/** @type {import("../sections.js").Section} */
export const members = {
  path: "members",
  title: "Members",
  needs: "viewer",
  about: "Each role adds to the one before it: viewer, member, admin, owner.",
  async draw(view) {
    const { api, me, role } = view;
    const isOwner = role.value === "owner";

    /** @param {Member & {stays: boolean}} member */
    function row(member) {
      const manages = isOwner || (role.value === "admin" && !holds(member.role, "admin"));
      const isMe = member.id === me.id;
      /** @type {(Action | false)[]} */
      const actions = [
        manages && roleChange(view, member),
        manages && !isMe && suspension(view, member),
        (manages || isMe) && [isMe ? "Leave" : "Remove", () => removalForm(view, member)],
      ];
      return {
        lead: avatar(member),
        name: member.name,
        badges: [
          tag(`${member.role}`),
          isMe && tag("you", "good"),
          member.suspendedAt && tag("suspended", "bad"),
        ],
        facts: [
          member.displayName,
          view.presence.active.has(member.id) && "Here now",
          `Joined ${localMoment(member.createdAt)}`,
          member.stays && "The last owner stays",
        ],
        actions: member.stays ? [] : actions,
      };
    }

    async function load() {
      const people = (await api.list("/members")).filter(({ kind }) => kind === "person");
      const owners = people.filter(({ role }) => role === "owner");
      const last = owners.length === 1 && owners[0];
      return people.map((person) => ({ ...person, stays: person === last }));
    }

    const people = await listing(view, {
      title: "People",
      load,
      changes: ({ payload }) => /^signal\.member\.(?!password|identity)/.test(payload.type),
      row,
      empty: "",
    });
    return [people];
  },
};

/**
 * @param {boolean} all Whether to offer admin and owner too.
 * @returns {Field}
 */
export function roleField(all) {
  return { name: "role", label: "Role", choices: all ? ROLES : ROLES.slice(0, 2), value: "member" };
}

/**
 * @param {View} view
 * @param {Member} member
 * @returns {Action}
 */
export function roleChange(view, member) {
  const { api, role } = view;
  const path = /** @type {const} */ (`/members/${member.id}`);
  const read = (/** @type {Values} */ { role }) => api.get(`${path}/preview`, { role });
  /** @type {Form} */
  const form = {
    action: "Save",
    fields: [roleField(role.value === "owner" && member.kind === "person")],
    values: member,
    reread: () => api.get(path),
    submit: async (_, changed) => changed.role && api.patch(path, changed),
  };
  return ["Change role", () => withHoldings(view, read, form)];
}

/**
 * @param {View} view
 * @param {Member} member
 * @returns {Action}
 */
function suspension({ api }, { id, name, suspendedAt }) {
  const action = suspendedAt ? "Reactivate" : "Suspend";
  const about = suspendedAt
    ? `${name} can sign in again, and has all that they had.`
    : `${name} is locked out at once, their keys stop working, and so does their work under way. ` +
      "Their role and access are kept for when you reactivate them.";
  const submit = () => api.post(`/members/${id}/${action.toLowerCase()}`, {});
  return [action, () => ({ action, about, danger: !suspendedAt, submit })];
}

/**
 * Who can keep a bot or review a document.
 * @param {View} view
 * @param {string | null} [except]
 */
export function keepers(view, except) {
  return present(view).filter(({ id, kind, role }) => {
    return kind === "person" && holds(role, "member") && id !== except;
  });
}

/**
 * @param {View} view
 * @param {Member} member
 * @returns {Promise<Form>}
 */
export async function removalForm(view, { id, name }) {
  const { api, me } = view;
  /** @param {Values} values */
  const read = ({ heir = null }) => api.get(`/members/${id}/preview`, { transferTo: heir });
  const { bots, reviews } = await read({});
  return withHoldings(view, read, {
    action: id === me.id ? "Leave" : "Remove",
    about: `What ${name} wrote stays, and the name is never used again. This cannot be undone.`,
    danger: true,
    fields: [
      bots.length + reviews.length > 0 && {
        name: "heir",
        label: "Hand bots and reviews to",
        choices: among(keepers(view, id), "Nobody"),
        optional: true,
      },
    ],
    submit: ({ heir }) => api.delete(`/members/${id}${heir ? `?transferTo=${heir}` : ""}`),
  });
}
