/** @import { Revision } from "byline-api" */
/** @import { Open } from "../workspace/routes.js" */
/** @import { DocumentView } from "./view.js" */
import { follow } from "../api/follow.js";
import { ignoreProblem } from "../api/problem.js";
import { diffView } from "../diff/view.js";
import { creditLine, findCredited } from "../members/credit.js";
import { button } from "../page/controls.js";
import { attempt } from "../page/dialog.js";
import { el, fill } from "../page/dom.js";
import { navigate, paths } from "../page/router.js";
import { moment } from "../page/time.js";
import { redactButton } from "../redaction/dialog.js";
import { isRedaction, onRedaction } from "../redaction/facts.js";
import { documentText } from "../redaction/things.js";
import { wholeContent } from "./content.js";
import { revertVersion } from "./revert.js";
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
      ...marksOf(revision).map((mark) => el("span", { class: "badge" }, mark)),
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

  async function readOlder() {
    const after = Math.max(floor - NEARBY, 0);
    list.append(...(await rows(after, floor)));
    floor = after;
    older.hidden = floor === 0;
  }

  async function readAgain() {
    fill(list, ...(await rows(floor, top)));
  }

  /** @param {() => Promise<void>} read */
  function inTurn(read) {
    return (reading = reading.then(read).catch(ignoreProblem));
  }

  /** @param {number} version */
  function listUpTo(version) {
    ceiling = version;
    return inTurn(readNewer);
  }

  function listOlder() {
    return inTurn(() => attempt("The older versions did not load", readOlder));
  }

  older.hidden = floor === 0;
  await readNewer();
  latest.onChange(() => listUpTo(ceiling), lifetime);
  onRedaction(workspace.stream, () => inTurn(readAgain), lifetime);
  void listUpTo(ceiling);
  return el("div", { class: "versions" }, newer, list, older);
}

/** @param {Revision} revision */
function marksOf({ restoredFrom, reverts = [], redacted }) {
  return [
    restoredFrom && `restored from version ${restoredFrom}`,
    reverts.length > 0 && `undoes version${reverts.length > 1 ? "s" : ""} ${reverts.join(", ")}`,
    redacted && "redacted",
  ].flatMap((mark) => mark || []);
}

/**
 * @param {DocumentView} view
 * @param {number} version
 */
async function versionView({ workspace, id, latest, mayEdit, lifetime }, version) {
  const { api, stream } = workspace;
  const stored = await follow(stream, lifetime, isRedaction, async () => {
    const [{ diff }, artifact] = await Promise.all([
      api.get(`/artifacts/${id}/diff`, { to: String(version) }),
      api.get(`/artifacts/${id}`, { version: String(version) }),
    ]);
    return { diff, artifact };
  });

  async function bringBack() {
    await api.post(`/artifacts/${id}/restore`, { version, baseVersion: latest.value.version });
    navigate(paths.document(id));
  }

  const restore = button(
    "button small",
    () => attempt("That version was not restored", bringBack),
    "Restore this version",
  );

  async function takeBack() {
    const made = await revertVersion(api, id, version, latest.value.version);
    if (made && !lifetime.aborted) {
      navigate(paths.document(id, `/history/${made}`));
    }
  }

  const undo = button(
    "button small",
    () => attempt("Nothing was undone", takeBack),
    "Undo this change",
  );
  undo.title = "Takes back what this version changed, and keeps what came after it";
  mayEdit.watch((may) => (undo.hidden = !may || version === 1), lifetime);
  const isCurrent = () => {
    return JSON.stringify(stored.value.artifact.content) === JSON.stringify(latest.value.content);
  };
  const drawRestore = () => (restore.hidden = !mayEdit.value || isCurrent());
  mayEdit.onChange(drawRestore, lifetime);
  latest.onChange(drawRestore, lifetime);

  const changes = el("div");
  const whole = wholeContent(workspace, "Read this version");
  stored.watch(({ diff, artifact }) => {
    fill(changes, diffView(diff));
    whole.show(artifact);
    drawRestore();
  }, lifetime);
  const redact = redactButton(workspace, lifetime, documentText(id));
  const heading = el(
    "div",
    { class: "sheet-heading" },
    el("h3", {}, `Changes in version ${version}`),
    el("div", { class: "actions" }, redact, undo, restore),
  );
  return el("div", { class: "stacked" }, heading, changes, whole.element);
}
