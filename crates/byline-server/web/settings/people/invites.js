/** @import { Invite } from "byline-api" */
/** @import { Workspace } from "../../workspace/workspace.js" */
/** @import { Form } from "../kit/forms.js" */
import { INVITE_USES, admitted, inviteLink } from "../../members/invite.js";
import { holds } from "../../members/roles.js";
import { listing, removal } from "../kit/listing.js";
import { expiryField, expiryText, nameOf } from "../kit/parts.js";
import { roleField } from "./members.js";

/** No entry says that an invite has expired. */
const EXPIRY_CHECK = 5000;

/** @type {import("../sections.js").Section} */
export const invites = {
  path: "invites",
  title: "Invites",
  needs: "admin",
  about: "An invite is a link that lets one person join, or a stated number of them.",
  draw: async (view) => [
    await listing(view, {
      title: "Open invites",
      load: () => view.api.list("/invites"),
      every: EXPIRY_CHECK,
      empty: "No open invites. Make one, and send its link to a teammate.",
      actions: [["New invite", () => inviteForm(view)]],
      row: (/** @type {Invite} */ { id, role, usesLeft, createdBy, expiresAt }) => ({
        name: `Invite for ${admitted({ role, usesLeft })}`,
        facts: [`From ${nameOf(view, createdBy)}`, expiryText(expiresAt)],
        actions: [removal(view, "Revoke", `/invites/${id}`, "Its link stops working at once.")],
      }),
    }),
  ],
};

/**
 * @param {Workspace} workspace
 * @returns {Form}
 */
export function inviteForm({ api, role }) {
  const expiry = expiryField("7");
  return {
    action: "Create link",
    fields: [
      roleField(role.value === "owner"),
      {
        name: "uses",
        label: "For",
        choices: INVITE_USES,
        parse: Number,
        when: ({ role }) => !holds(role, "admin"),
      },
      { ...expiry, half: false, choices: expiry.choices?.slice(0, 3) },
    ],
    async submit({ role, uses, expiresAt }) {
      return inviteLink(await api.post("/invites", { role, uses, expiresAt }));
    },
  };
}
