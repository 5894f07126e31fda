/** @import { Holdings, Member } from "byline-api" */
/** @import { Choices, Field, Form } from "../kit/forms.js" */
/** @import { Action, View } from "../kit/listing.js" */
import { avatar } from "../../members/avatar.js";
import { holds } from "../../members/roles.js";
import { el } from "../../page/dom.js";
import { localMoment } from "../../page/time.js";
import { among } from "../kit/forms.js";
import { listing } from "../kit/listing.js";
import { present, tag } from "../kit/parts.js";

/** @type {Choices} */
const ROLES = [
  ["viewer", "Viewer: only reads"],
  ["member", "Member: posts and starts runs"],
  ["admin", "Admin: also invites and manages"],
  ["owner", "Owner: also sets models and budgets"],
];

/** @type {Record<keyof Holdings, string>} What removal does to each sort of holding. */
const FATES = {
  keys: "Keys that stop working",
  invites: "Invites that end",
  runs: "Runs that stop",
  turns: "Turns that stop",
  grants: "Grants that end",
  proposals: "Proposals that are withdrawn",
  secrets: "Secrets that are erased",
  bots: "Bots to hand on or remove",
  reviews: "Reviews to hand on or drop",
};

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
        (manages || isMe) && [isMe ? "Leave" : "Remove", () => removalForm(view, member)],
      ];
      return {
        lead: avatar(member),
        name: member.name,
        badges: [tag(`${member.role}`), isMe && tag("you", "good")],
        facts: [`Joined ${localMoment(member.createdAt)}`, member.stays && "The last owner stays"],
        actions: member.stays ? [] : actions,
      };
    }

    async function load() {
      const people = (await api.list("/members")).filter(({ kind }) => kind === "person");
      const owners = people.filter(({ role }) => role === "owner");
      const last = owners.length === 1 && owners[0];
      return people.map((person) => ({ ...person, stays: person === last }));
    }

    return [await listing(view, { title: "People", load, row, empty: "" })];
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
export function roleChange({ api, role }, member) {
  const fields = [roleField(role.value === "owner" && member.kind === "person")];
  const submit = (/** @type {object} */ values) => api.patch(`/members/${member.id}`, values);
  return ["Change role", () => ({ action: "Save", fields, values: member, submit })];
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
  const holdings = await view.api.get(`/members/${id}/holdings`);
  const lines = Object.entries(FATES).flatMap(([sort, fate]) => {
    const held = holdings[/** @type {keyof Holdings} */ (sort)];
    const names = held
      .flatMap((item) => (typeof item === "object" && "name" in item ? item.name : []))
      .join(", ");
    return held.length > 0 ? [el("dt", {}, fate), el("dd", {}, names || `${held.length}`)] : [];
  });
  const about = el(
    "div",
    {},
    `What ${name} wrote stays, and the name is never used again. This cannot be undone.`,
    lines.length > 0 && el("dl", { class: "card pairs" }, ...lines),
  );
  const choices = among(keepers(view, id), "Nobody");
  return {
    action: id === view.me.id ? "Leave" : "Remove",
    about,
    danger: true,
    fields: [
      Boolean(holdings.bots?.length || holdings.reviews?.length) && {
        name: "heir",
        label: "Hand bots and reviews to",
        choices,
        optional: true,
      },
    ],
    submit: ({ heir }) => view.api.delete(`/members/${id}${heir ? `?transferTo=${heir}` : ""}`),
  };
}
