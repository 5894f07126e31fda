/** @import { Revision } from "byline-api" */
/** @import { Open } from "../workspace/routes.js" */
/** @import { DocumentView } from "./view.js" */
import { ignoreProblem } from "../api/problem.js";
import { diffView } from "../diff/view.js";
import { creditLine, findCredited } from "../members/credit.js";
import { button } from "../page/controls.js";
import { attempt } from "../page/dialog.js";
import { el } from "../page/dom.js";
import { navigate, paths } from "../page/router.js";
import { moment } from "../page/time.js";
import { contentView } from "./content.js";
import { documentPage, openDocument } from "./view.js";

/** How many versions are listed on each side of the open one, and how many more on request. */
const NEARBY = 50;

/** @type {Open} */
export async function historyPage(workspace, lifetime, id, asked) {
  const view = await openDocument(workspace, lifetime, id);
  const version = Number(asked ?? view.latest.value.version);
  const [list, changes] = await Promise.all([
    versionList(view, version),
    versionView(view, version),
  ]);
  return documentPage(view, "/history", el("div", { class: "history" }, list, changes));
}

/**
 * The versions around the open one, newest first, with a way to the rest at each end.
 * @param {DocumentView} view
 * @param {number} open
 */
async function versionList({ workspace, id, latest, lifetime }, open) {
  const list = el("ol", { "aria-label": "Versions" });
  const newer = button("button small", () => listUpTo(ceiling + NEARBY), "Show newer");
  const older = button("button small", listOlder, "Show older");
  // The list holds the versions above `floor`, up to `top`. It grows by itself up to `ceiling`.
  let floor = Math.max(open - NEARBY, 0);
  let top = floor;
  let ceiling = open + NEARBY;
  // Reads take turns, so that no version is listed twice.
  let reading = Promise.resolve();

  /** @param {Revision} revision */
  function row(revision) {
    const href = paths.document(id, `/history/${revision.version}`);
    const link = el(
      "a",
      { href, "aria-current": revision.version === open && "page" },
      el("strong", {}, `Version ${revision.version} `),
      el("span", { class: "hint" }, moment(revision.ts), " "),
      creditLine(workspace, revision),
    );
    return el("li", {}, link);
  }

  /**
   * @param {number} after The cursor of this list is a version's number.
   * @param {number} last
   */
  async function rows(after, last) {
    const query = { after: String(after) };
    const revisions = await workspace.api.list(`/artifacts/${id}/revisions`, query, last - after);
    await findCredited(workspace, revisions);
    return revisions.toReversed().map(row);
  }

  async function readNewer() {
    const last = Math.min(ceiling, latest.value.version);
    if (last > top) {
      list.prepend(...(await rows(top, last)));
      top = last;
    }
    newer.hidden = top >= latest.value.version;
  }

  /** @param {number} version */
  function listUpTo(version) {
    ceiling = version;
    return (reading = reading.then(readNewer).catch(ignoreProblem));
  }

  function listOlder() {
    return attempt("The older versions did not load", async () => {
      const after = Math.max(floor - NEARBY, 0);
      list.append(...(await rows(after, floor)));
      floor = after;
      older.hidden = floor === 0;
    });
  }

  older.hidden = floor === 0;
  await readNewer();
  latest.onChange(() => listUpTo(ceiling), lifetime);
  void listUpTo(ceiling);
  return el("div", { class: "versions" }, newer, list, older);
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
  const isCurrent = () => JSON.stringify(content.content) === JSON.stringify(latest.value.content);
  const draw = () => (restore.hidden = !mayEdit.value || isCurrent());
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
