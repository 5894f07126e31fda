/** @import { Grant } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
/** @import { Access } from "./access.js" */
import { avatar, kindBadge } from "../members/avatar.js";
import { grantable, granting } from "../members/granting.js";
import { button, iconButton } from "../page/controls.js";
import { attempt, openDialog } from "../page/dialog.js";
import { el, fill, words } from "../page/dom.js";
import { field, form, options } from "../page/form.js";
import { icon } from "../page/icon.js";
import { whenClosed } from "../page/modal.js";

/**
 * Says that a thread or a document is private, and opens the list of who has access.
 * @param {Workspace} workspace
 * @param {Access} access
 * @param {AbortSignal} lifetime
 */
export function grantsButton(workspace, access, lifetime) {
  const element = button("button grantees", () => openGrantsDialog(workspace, access));
  access.grants.watch(({ length }) => {
    fill(element, icon("lock"), length === 1 ? "1 member" : `${length} members`);
    element.setAttribute("aria-label", `Private to ${element.textContent}`);
  }, lifetime);
  return element;
}

/**
 * @param {Workspace} workspace
 * @param {Access} access
 */
function openGrantsDialog(workspace, { root, grants, mayPost }) {
  const { members } = workspace;
  const list = el("ul", { class: "member-list" });
  const note = el("p", { class: "hint" });
  const { note: consequence, choose, give } = granting(workspace);
  const who = el("select", { required: true, onchange: () => choose(who.value) });
  const level = el(
    "select",
    {},
    ...options([
      ["editor", "Editor"],
      ["viewer", "Viewer"],
    ]),
  );
  const adding = form(
    "Add",
    () => {
      const chosen = level.value === "viewer" ? "viewer" : "editor";
      return give({ resourceId: root.id, principalId: who.value, level: chosen });
    },
    el("div", { class: "side-by-side" }, field("Add a member", who), field("As", level)),
    consequence,
  );

  /** @param {Grant} grant */
  function renew(grant) {
    [who.value, level.value] = [grant.principalId, grant.level];
    who.focus();
    void choose(who.value);
  }

  function draw() {
    const granted = new Set(grants.value.map((grant) => !grant.suspended && grant.principalId));
    const others = grantable(workspace, root.id).filter(({ id }) => !granted.has(id));
    const [chosen, mayShare] = [who.value, mayPost.value && !root.memberIds];
    fill(list, ...grants.value.map((grant) => grantRow(workspace, grant, mayShare && renew)));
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
  mayPost.onChange(draw, open.signal);
  whenClosed(openDialog("Who has access", list, adding, note), () => open.abort());
}

/**
 * @param {Workspace} workspace
 * @param {Grant} grant
 * @param {false | ((grant: Grant) => void)} renew It is false for someone who may not share.
 */
function grantRow({ api, members, me }, grant, renew) {
  const { id, principalId, level, suspended } = grant;
  const revoke = () => attempt("They still have access", () => api.delete(`/grants/${id}`));
  const member = members.get(principalId);
  return (
    member &&
    el(
      "li",
      {},
      avatar(member),
      words(member.name, "name clipped"),
      kindBadge(member),
      el("span", { class: "hint" }, suspended ? "suspended" : level),
      renew && suspended && button("button small", () => renew(grant), "Renew…"),
      renew && principalId !== me.id && iconButton("close", `Remove ${member.name}`, revoke),
    )
  );
}
