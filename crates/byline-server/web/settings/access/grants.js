/** @import { Form } from "../kit/forms.js" */
/** @import { View } from "../kit/listing.js" */
import { avatar } from "../../members/avatar.js";
import { memberOf } from "../../members/credit.js";
import { grantable, granting } from "../../members/granting.js";
import { includesMe } from "../../members/roles.js";
import { button } from "../../page/controls.js";
import { icon } from "../../page/icon.js";
import { navigate } from "../../page/router.js";
import { among, openForm } from "../kit/forms.js";
import { listing, panel, removal, rowList } from "../kit/listing.js";
import * as parts from "../kit/parts.js";
import { things } from "./things.js";

/** @param {string} id */
const show = (id) => navigate(parts.settingsPath(`grants/${id}`));

/** @type {import("../sections.js").Section} */
export const grants = {
  path: "grants",
  title: "Grants",
  needs: "member",
  about: "A private thread or document is open only to its grantees, whatever their role.",
  async draw(view, id) {
    const hidden = (await things(view)).filter((thing) => thing.private && !thing.memberIds);
    const chosen = hidden.find((thing) => thing.id === id);
    if (chosen) {
      return [parts.upLink("grants", "All private things"), await grantListing(view, chosen)];
    }
    const rows = hidden.map(({ id, name }) => ({
      lead: icon("lock"),
      name,
      href: parts.settingsPath(`grants/${id}`),
    }));
    const takeOver = button(
      "button",
      () => openForm("Take over", () => takeover(view)),
      "Take over…",
    );
    const empty = "Nothing private is open to you. Start a private thread, then share it here.";
    return [
      panel("Private things", [view.role.value === "owner" && takeOver], rowList(rows, empty)),
    ];
  },
};

/**
 * @param {View} view
 * @returns {Form}
 */
function takeover({ api }) {
  const hint = "The audit log shows the IDs of what you cannot see.";
  return {
    action: "Take over",
    about: "You become an editor of something private. This is logged, and announced in it.",
    danger: true,
    fields: [{ name: "link", label: "Link or ID", hint }],
    async submit({ link }) {
      const resourceId = link.trim().split("/").at(-1);
      await api.post("/access/takeover", { resourceId });
      show(resourceId);
    },
  };
}

/**
 * @param {View} view
 * @param {{id: string, name: string}} thing
 */
async function grantListing(view, { id: resourceId, name }) {
  const { api, me } = view;
  const load = () => api.list("/grants", { resourceId });
  const held = (await load()).filter(({ principalId }) => includesMe(view, principalId));
  const own = held.find(({ principalId }) => principalId === me.id);
  const shares = held.some(({ level }) => level === "editor");

  /** @returns {Form} */
  const form = ({ note, choose, give } = granting(view)) => ({
    action: "Grant",
    about: "This replaces any grant that they have on it.",
    fields: [
      {
        name: "principalId",
        label: "Member",
        choices: among(grantable(view, resourceId), "Choose…"),
      },
      {
        name: "level",
        label: "Level",
        half: true,
        choices: [
          ["viewer", "Viewer"],
          ["editor", "Editor"],
        ],
      },
      parts.expiryField(""),
    ],
    note,
    onChange: ({ principalId = "" }) => choose(principalId),
    submit({ expiresAt = null, principalId, level }) {
      return give({ resourceId, principalId, level, expiresAt });
    },
  });

  /** @returns {Form} */
  const giveUp = () => ({
    action: "Give up",
    about: "You lose your access at once.",
    danger: true,
    submit: () => api.delete(`/grants/${own?.id}`).then(() => show("")),
  });

  return listing(view, {
    title: name,
    load,
    changes: (entry) => entry.resourceId === resourceId,
    empty: "",
    actions: [shares && ["Grant access", () => form()]],
    row({ id, principalId, level, grantedBy, expiresAt, suspended }) {
      const revoke =
        shares && removal(view, "Revoke", `/grants/${id}`, "They lose access at once.");
      return {
        lead: avatar(memberOf(view, principalId)),
        name: parts.nameOf(view, principalId),
        badges: [parts.tag(level), suspended && parts.tag("suspended", "bad")],
        facts: [`From ${parts.nameOf(view, grantedBy)}`, parts.expiryText(expiresAt)],
        actions: [principalId === me.id ? ["Give up", giveUp] : revoke],
      };
    },
  });
}
