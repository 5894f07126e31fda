/** @import { Revision } from "byline-api" */
/** @import { Open } from "../workspace/routes.js" */
/** @import { DocumentView } from "./view.js" */
import { diffView } from "../diff/view.js";
import { creditLine, findCredited } from "../members/credit.js";
import { button } from "../page/controls.js";
import { attempt } from "../page/dialog.js";
import { el, fill } from "../page/dom.js";
import { navigate, paths } from "../page/router.js";
import { moment } from "../page/time.js";
import { contentView } from "./content.js";
import { documentPage, followDocument, openDocument } from "./view.js";

/** How many versions are listed on each side of the one that is open. */
const NEARBY = 50;

/** @type {Open} */
export async function historyPage(workspace, lifetime, id, asked) {
  const view = await openDocument(workspace, lifetime, id);
  const version = Number(asked ?? view.latest.value.version);
  const [revisions, changes] = await Promise.all([
    followDocument(view, () => readRevisions(view, version)),
    versionView(view, version),
  ]);

  /** @param {Revision} revision */
  function row(revision) {
    const href = paths.document(id, `/history/${revision.version}`);
    const link = el(
      "a",
      { href, "aria-current": revision.version === version && "page" },
      el("strong", {}, `Version ${revision.version} `),
      el("span", { class: "hint" }, moment(revision.ts), " "),
      creditLine(workspace, revision),
    );
    return el("li", {}, link);
  }

  const list = el("ol", { class: "versions", "aria-label": "Versions" });
  revisions.watch((all) => fill(list, ...all.toReversed().map(row)), lifetime);
  return documentPage(view, "/history", el("div", { class: "history" }, list, changes));
}

/**
 * @param {DocumentView} view
 * @param {number} version
 */
async function readRevisions({ workspace, id }, version) {
  // The cursor of this list is a version's number.
  const query = { after: String(Math.max(version - NEARBY, 0)), limit: String(2 * NEARBY) };
  const { items } = await workspace.api.get(`/artifacts/${id}/revisions`, query);
  await findCredited(workspace, items);
  return items;
}

/**
 * @param {DocumentView} view
 * @param {number} version
 */
async function versionView({ workspace, id, latest, mayEdit, lifetime }, version) {
  const { api } = workspace;
  const [{ diff }, content] = await Promise.all([
    api.get(`/artifacts/${id}/diff`, { to: String(version) }),
    api.get(`/artifacts/${id}`, { version: String(version) }),
  ]);

  async function bringBack() {
    await api.post(`/artifacts/${id}/restore`, { version, baseVersion: latest.value.version });
    navigate(paths.document(id));
  }

  const restore = button(
    "button small",
    () => attempt("That version was not restored", bringBack),
    "Restore this version",
  );
  const draw = () => (restore.hidden = !mayEdit.value || version === latest.value.version);
  mayEdit.onChange(draw, lifetime);
  latest.watch(draw, lifetime);

  const whole = el("details", { class: "whole" }, el("summary", {}, "Read this version"));
  const showWhole = async () => whole.append(await contentView(workspace, content));
  whole.addEventListener("toggle", showWhole, { once: true });
  return el(
    "div",
    { class: "stacked" },
    el("div", { class: "sheet-heading" }, el("h3", {}, `Changes in version ${version}`), restore),
    diffView(diff),
    whole,
  );
}
