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

/** @param {Workspace} workspace */
export function openInviteDialog({ api, role: own }) {
  const offered = ROLES.filter((role) => own.value === "owner" || !holds(role, "admin"));
  const role = el("select", {}, ...options(offered.map((role) => [role, LABELS[role]])));
  role.value = "member";

  async function create() {
    const invite = await api.post("/invites", { role: role.value });
    const link = invite.url ? inviteLink(invite) : lostInvite();
    request.replaceWith(link);
    link.querySelector("button")?.focus();
  }

  const hint = "A link lets one person join, once.";
  const request = form("Create link", create, field("Role", role, hint));
  openDialog("Invite someone", request);
}

export function lostInvite() {
  return lostSecret("link", "Make another, and revoke this one under Settings, Invites.");
}

/** @param {Invite} invite */
function inviteLink({ url, role, expiresAt }) {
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

  const hint = `It admits one ${role}, until ${localMoment(expiresAt)}. It is shown only now.`;
  return el(
    "div",
    { class: "form" },
    field("Invite link", link, hint),
    el("div", { class: "actions" }, outcome, button("button primary", copy, "Copy link")),
  );
}
