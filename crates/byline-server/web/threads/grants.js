/** @import { Grant } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
/** @import { Access } from "./access.js" */
import { avatar, fullName, kindBadge } from "../members/avatar.js";
import { memberOf } from "../members/credit.js";
import { grantable, granting } from "../members/granting.js";
import { button, iconButton } from "../page/controls.js";
import { attempt, confirmFirst, openDialog } from "../page/dialog.js";
import { el, fill } from "../page/dom.js";
import { field, form, options } from "../page/form.js";
import { icon } from "../page/icon.js";
import { whenClosed } from "../page/modal.js";
import { navigate, paths } from "../page/router.js";

/** @type {[Grant["level"], string][]} */
const LEVELS = [
  ["editor", "Editor"],
  ["viewer", "Viewer"],
];

/**
 * Says that a thread or a document is private, and opens the list of who has access.
 * @param {Workspace} workspace
 * @param {Access} access
 * @param {AbortSignal} lifetime
 */
export function grantsButton(workspace, access, lifetime) {
  const element = button("button grantees", () => openGrantsDialog(workspace, access));
  access.grants.watch((grants) => {
    const each = grants.flatMap(({ principalId: id }) => workspace.groups.get(id)?.memberIds ?? id);
    const { size } = new Set(each);
    fill(element, icon("lock"), size === 1 ? "1 member" : `${size} members`);
    element.setAttribute("aria-label", `Private to ${element.textContent}`);
  }, lifetime);
  return element;
}

/**
 * @param {Workspace} workspace
 * @param {Access} access
 */
function openGrantsDialog(workspace, { root, grants, isEditor }) {
  const { members } = workspace;
  const list = el("ul", { class: "member-list" });
  const note = el("p", { class: "hint" });
  const { note: consequence, choose, give } = granting(workspace);
  const who = el("select", { required: true, onchange: () => choose(who.value) });
  const level = el("select", {}, ...options(LEVELS));
  const adding = form(
    "Add",
    () => {
      const chosen = level.value === "viewer" ? "viewer" : "editor";
      return give({ resourceId: root.id, principalId: who.value, level: chosen });
    },
    el("div", { class: "side-by-side" }, field("Add a member or group", who), field("As", level)),
    consequence,
  );

  /** @param {Grant} grant */
  function renew(grant) {
    [who.value, level.value] = [grant.principalId, grant.level];
    who.focus();
    void choose(who.value);
  }

  function draw() {
    const settled = grants.value.filter(({ suspended, principalId }) => {
      return !suspended && members.get(principalId)?.kind !== "rule";
    });
    const granted = new Set(settled.map(({ principalId }) => principalId));
    const others = grantable(workspace, root.id).filter(({ id }) => !granted.has(id));
    const [chosen, mayShare] = [who.value, isEditor.value && !root.memberIds];
    const may = { renew: mayShare && renew, leave: !root.memberIds };
    fill(list, ...grants.value.map((grant) => grantRow(workspace, grant, may)));
    fill(who, ...options([["", "Choose…"]]), ...options(others.map(({ id, name }) => [id, name])));
    who.value = others.some(({ id }) => id === chosen) ? chosen : "";
    if (who.value !== chosen) {
      void choose("");
    }
    adding.hidden = !mayShare || others.length === 0;
    note.hidden = !adding.hidden;
    note.textContent = root.memberIds
      ? "Nobody is added to a direct thread or removed from it."
      : mayShare
        ? "Everyone in the workspace has access."
        : "To add someone, ask one of the editors.";
  }

  const open = new AbortController();
  members.watch(draw, open.signal);
  grants.onChange(draw, open.signal);
  isEditor.onChange(draw, open.signal);
  whenClosed(openDialog("Who has access", list, adding, note), () => open.abort());
}

/**
 * @param {Workspace} workspace
 * @param {Grant} grant
 * @param {object} may
 * @param {false | ((grant: Grant) => void)} may.renew It is false for someone who may not share.
 * @param {boolean} may.leave
 */
function grantRow(workspace, grant, { renew, leave }) {
  const { api, me } = workspace;
  const { id, resourceId, principalId, level, expiresAt, suspended } = grant;
  const [member, isMe] = [memberOf(workspace, principalId), principalId === me.id];
  const revoke = () => api.delete(`/grants/${id}`);

  function remove() {
    const consequence = `${member.name} loses this access at once. What they wrote stays.`;
    confirmFirst(`Remove ${member.name}?`, consequence, "Remove", revoke);
  }

  function giveUp() {
    const consequence = "You give up your access, and only an editor can give it back.";
    confirmFirst("Leave?", consequence, "Leave", () => revoke().then(() => navigate(paths.home)));
  }

  const levels = el("select", { "aria-label": `Level of ${member.name}` }, ...options(LEVELS));
  levels.value = level;
  levels.addEventListener("change", () => {
    const terms = { resourceId, principalId, expiresAt, level: levels.value };
    const change = () => api.post("/grants", terms);
    levels.value = level;
    return isMe
      ? confirmFirst("Only read from now on?", "Only an editor can undo this.", "Change", change)
      : attempt("The level was not changed", change);
  });
  // A rule's access is given with a version of it, after reading what that may do.
  const isReviewed = suspended || member.kind === "rule";
  return el(
    "li",
    {},
    avatar(member),
    fullName(member, "name clipped"),
    kindBadge(member),
    renew && !isReviewed ? levels : el("span", { class: "hint" }, suspended ? "suspended" : level),
    renew &&
      isReviewed &&
      button("button small", () => renew(grant), suspended ? "Renew…" : "Change…"),
    isMe && leave && iconButton("signOut", "Leave", giveUp),
    renew && !isMe && iconButton("close", `Remove ${member.name}`, remove),
  );
}
