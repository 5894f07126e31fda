/** @import { Invite, Role } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { button } from "../page/controls.js";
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
    const invite = await api.post("/invites", request);
    const link = invite.url ? inviteLink(invite) : lostInvite();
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

export function lostInvite() {
  return lostSecret("link", "Make another, and revoke this one under Settings, Invites.");
}

/** @param {Invite} invite */
function inviteLink(invite) {
  const { url, expiresAt } = invite;
  const link = el("input", { readonly: true, value: url ?? "", onfocus: () => link.select() });
  const outcome = el("span", { class: "hint", role: "status" });

  async function copy() {
    try {
      await navigator.clipboard.writeText(link.value);
      outcome.textContent = "Copied.";
    } catch {
      // Browsers give no clipboard to a page on plain HTTP.
      link.focus();
      outcome.textContent = "The link is selected. Copy it from there.";
    }
  }

  const hint = `It admits ${admitted(invite)}, until ${localMoment(expiresAt)}. It is shown only now.`;
  return el(
    "div",
    { class: "form" },
    field("Invite link", link, hint),
    el("div", { class: "actions" }, outcome, button("button primary", copy, "Copy link")),
  );
}
