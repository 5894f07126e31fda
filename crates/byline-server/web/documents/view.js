/** @import { Artifact } from "byline-api" */
/** @import { Child } from "../page/dom.js" */
/** @import { Access } from "../threads/access.js" */
/** @import { Page } from "../workspace/routes.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { follow } from "../api/follow.js";
import { mayManage } from "../members/roles.js";
import { button, iconButton } from "../page/controls.js";
import { attempt } from "../page/dialog.js";
import { el, words } from "../page/dom.js";
import { pageHeader, sheet, tabLinks } from "../page/frame.js";
import { Live } from "../page/live.js";
import { paths } from "../page/router.js";
import { followAccess } from "../threads/access.js";
import { grantsButton } from "../threads/grants.js";
import { openDetailsDialog } from "./details.js";

/**
 * One visit to a document: what each of its pages is drawn from.
 * @typedef {object} DocumentView
 * @property {Workspace} workspace
 * @property {string} id
 * @property {Live<Artifact>} latest
 * @property {Access} access
 * @property {Live<boolean>} mayEdit
 * @property {AbortSignal} lifetime
 */

/**
 * @param {Workspace} workspace
 * @param {AbortSignal} lifetime
 * @param {string} id
 * @returns {Promise<DocumentView>}
 */
export async function openDocument(workspace, lifetime, id) {
  /** @type {Live<Artifact>} */
  const latest = await follow(
    workspace.stream,
    lifetime,
    // Who reviews it also depends on who is a member, and in which role.
    ({ resourceId, payload }) =>
      resourceId === id || /^signal\.member\.(role_changed|removed)$/.test(payload.type),
    () => workspace.api.get(`/artifacts/${id}`),
  );
  const access = await followAccess(workspace, latest.value, lifetime);
  const mayEdit = new Live(false);
  const decide = () => mayEdit.set(access.mayPost.value && !latest.value.archived);
  latest.onChange(decide, lifetime);
  access.mayPost.watch(decide, lifetime);
  return { workspace, id, latest, access, mayEdit, lifetime };
}

/**
 * Reads something about a document, and again whenever the document changes.
 * @template T
 * @param {DocumentView} view
 * @param {() => Promise<T>} read
 */
export function followDocument({ workspace, id, lifetime }, read) {
  return follow(workspace.stream, lifetime, ({ resourceId }) => resourceId === id, read);
}

/**
 * @param {DocumentView} view
 * @param {string} tab The path below the document's.
 * @param {Child[]} content
 * @returns {Page}
 */
export function documentPage(view, tab, ...content) {
  const { workspace, id, latest, access, mayEdit, lifetime } = view;
  const title = new Live("");
  const heading = words("");
  const details = iconButton("settings", "Name and reviewers", () => openDetailsDialog(view));
  const edit = el("a", { class: "button primary", href: paths.document(id, "/edit") }, "Edit");
  const archive = button("button small", toggleArchived);
  const notice = el(
    "p",
    { class: "sheet-notice" },
    "This document is archived, and closed to edits.",
  );

  function toggleArchived() {
    const verb = latest.value.archived ? "unarchive" : "archive";
    return attempt("Nothing was changed", () => workspace.api.post(`/artifacts/${id}/${verb}`, {}));
  }

  function draw() {
    const { name, archived } = latest.value;
    title.set(name);
    heading.textContent = name;
    details.hidden = !access.mayPost.value || !mayManage(workspace, latest.value);
    edit.hidden = !mayEdit.value || tab === "/edit";
    archive.hidden = !access.mayPost.value;
    archive.textContent = archived ? "Unarchive" : "Archive";
    notice.hidden = !archived;
  }

  access.mayPost.onChange(draw, lifetime);
  latest.watch(draw, lifetime);
  const parent = el("a", { href: paths.documents }, "Documents");
  const sharing = latest.value.private && grantsButton(workspace, access, lifetime);
  const tabs = tabLinks(
    "Document",
    [
      [paths.document(id), "Read"],
      [paths.document(id, "/history"), "History"],
      [paths.document(id, "/blame"), "Blame"],
    ],
    paths.document(id, tab),
  );
  tabs.append(archive);
  const header = pageHeader(
    { title: heading, parent, back: paths.documents },
    details,
    sharing,
    edit,
  );
  return { title, element: sheet([header, tab !== "/edit" && tabs, notice], ...content) };
}
