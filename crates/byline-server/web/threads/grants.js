/** @import { Grant } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
/** @import { Access } from "./access.js" */
import { avatar, kindBadge } from "../members/avatar.js";
import { button, iconButton } from "../page/controls.js";
import { attempt, openDialog } from "../page/dialog.js";
import { el, fill, words } from "../page/dom.js";
import { field, form, options } from "../page/form.js";
import { icon } from "../page/icon.js";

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
  const { api, members } = workspace;
  const list = el("ul", { class: "member-list" });
  const note = el("p", { class: "hint" });
  const who = el("select", { required: true });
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
    () => api.post("/grants", { resourceId: root.id, principalId: who.value, level: level.value }),
    el("div", { class: "side-by-side" }, field("Add a member", who), field("As", level)),
  );

  function draw() {
    const granted = new Set(grants.value.map((grant) => grant.principalId));
    const others = members.all().filter(({ id, role, removedAt }) => {
      return role && !removedAt && !granted.has(id);
    });
    const chosen = who.value;
    fill(list, ...grants.value.map((grant) => grantRow(workspace, grant, mayPost.value)));
    fill(who, ...options([["", "Choose…"]]), ...options(others.map(({ id, name }) => [id, name])));
    who.value = others.some(({ id }) => id === chosen) ? chosen : "";
    adding.hidden = !mayPost.value || others.length === 0;
    note.hidden = !adding.hidden;
    note.textContent = mayPost.value
      ? "Everyone in the workspace has access."
      : "To add someone, ask one of the editors.";
  }

  const open = new AbortController();
  members.watch(draw, open.signal);
  grants.onChange(draw, open.signal);
  mayPost.onChange(draw, open.signal);
  openDialog("Who has access", list, adding, note).addEventListener("close", () => open.abort());
}

/**
 * @param {Workspace} workspace
 * @param {Grant} grant
 * @param {boolean} mayShare
 */
function grantRow({ api, members, me }, { id, principalId, level }, mayShare) {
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
      el("span", { class: "hint" }, level),
      mayShare && principalId !== me.id && iconButton("close", `Remove ${member.name}`, revoke),
    )
  );
}
