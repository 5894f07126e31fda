/** @import { Invite, Role } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { copyable } from "../page/copyable.js";
import { openDialog } from "../page/dialog.js";
import { el } from "../page/dom.js";
import { field, form, options } from "../page/form.js";
import { lostSecret } from "../page/lost-secret.js";
import { localMoment } from "../page/time.js";
import { ROLES, holds } from "./roles.js";

/** @type {Record<Role, string>} */
const LABELS = {
  viewer: "Viewer: only reads",
  member: "Member: posts and starts runs",
  admin: "Admin: also invites and manages",
  owner: "Owner: also manages admins",
};

/** @type {[string, string][]} */
export const INVITE_USES = [1, 5, 25, 100, 1000].map((uses) => {
  return [`${uses}`, uses === 1 ? "One person" : `Up to ${uses} people`];
});

/** @param {Workspace} workspace */
export function openInviteDialog({ api, role: own }) {
  const offered = ROLES.filter((role) => own.value === "owner" || !holds(role, "admin"));
  const role = el("select", {}, ...options(offered.map((role) => [role, LABELS[role]])));
  role.value = "member";

  const uses = el("select", {}, ...options(INVITE_USES));
  const usesField = field("For", uses);
  role.onchange = () => (usesField.hidden = holds(/** @type {Role} */ (role.value), "admin"));

  async function create() {
    const request = { role: role.value, uses: usesField.hidden ? 1 : Number(uses.value) };
    const link = inviteLink(await api.post("/invites", request));
    asking.replaceWith(link);
    link.querySelector("button")?.focus();
  }

  const asking = form("Create link", create, field("Role", role), usesField);
  openDialog("Invite someone", asking);
}

/** @param {Pick<Invite, "role" | "usesLeft">} invite */
export function admitted({ role, usesLeft }) {
  return usesLeft > 1 ? `${usesLeft} ${role}s` : `one ${role}`;
}

/**
 * The link of an invite that has just been made.
 * @param {Invite} invite
 */
export function inviteLink(invite) {
  const { url, expiresAt } = invite;
  const hint = `It admits ${admitted(invite)}, until ${localMoment(expiresAt)}. It is shown only now.`;
  return url
    ? copyable(url, hint)
    : lostSecret("link", "Make another, and revoke this one under Settings, Invites.");
}
