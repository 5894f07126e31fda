/** @import { Activity, Entry } from "byline-api" */
/** @import { Open } from "../workspace/routes.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { ignoreProblem } from "../api/problem.js";
import { findCredited } from "../members/credit.js";
import { button, emptyState } from "../page/controls.js";
import { attempt } from "../page/dialog.js";
import { arrange, el } from "../page/dom.js";
import { pageHeader, sheet, tabLinks } from "../page/frame.js";
import { Live } from "../page/live.js";
import { paths } from "../page/router.js";
import { isRedaction } from "../redaction/facts.js";
import { DAY } from "../settings/kit/parts.js";
import { activityRow, isMine } from "./row.js";

const PAGE_SIZE = 30;
const WORK = /^(signal\.(dispatch|call|artifact|proposal|run)\.|signal\.thread\.child_|pi\.tool_)/;

/** Each one's path is below the page's own. */
const PERIODS = [
  { path: "/day", label: "24 hours", days: 1 },
  { path: "", label: "7 days", days: 7 },
  { path: "/month", label: "30 days", days: 30 },
  { path: "/all", label: "All time" },
];

/** @type {Open} */
export async function activityPage(workspace, lifetime, below = "") {
  const { api, stream } = workspace;
  const { label, days } = PERIODS.find(({ path }) => path === below) ?? {};
  const since = days ? new Date(Date.now() - days * DAY).toISOString() : null;
  const list = el("ul", { class: "activity", "aria-label": "What was done" });
  const older = el("div", { class: "inbox-foot" }, button("button", showOlder, "Show older"));
  const empty = emptyState(
    days ? `Nothing was done for you in the last ${label}` : "Nothing has been done for you yet",
    "Ask a bot with @, or give a coding agent a task. What it calls, changes and costs is listed " +
      "here, and you can undo its changes. A rule's runs are not listed.",
    days ? el("a", { class: "button", href: `${paths.activity}/all` }, "Show all time") : null,
  );
  let most = PAGE_SIZE;
  /** @type {Map<string, HTMLElement>} By the item, as JSON. */
  let rows = new Map();
  /** @type {Set<unknown>} The ids of the work that is listed, and of what it changed. */
  let listed = new Set();
  let isQueued = false;

  async function draw() {
    isQueued = false;
    // One more than is shown tells whether there are older ones.
    const wanted = most;
    const loaded = await api.list("/activity", { since }, wanted + 1);
    const items = loaded.slice(0, wanted);
    const credits = items.map((it) => ({ authorId: it.agentId, actingFor: it.principalId }));
    await findCredited(workspace, credits);
    listed = new Set(items.flatMap(idsIn));
    older.hidden = loaded.length <= wanted;
    empty.hidden = items.length > 0;
    list.hidden = !empty.hidden;
    show(items);
  }

  /** @param {Activity[]} items */
  function show(items) {
    const before = rows;
    const focused = list.querySelector(":scope > :focus-within");
    rows = new Map();
    for (const item of items) {
      const key = JSON.stringify(item);
      rows.set(key, before.get(key) ?? activityRow(workspace, item, refresh));
    }
    arrange(list, [...rows.values()]);
    if (focused && !focused.isConnected) {
      document.getElementById(focused.id)?.focus();
    }
  }

  function refresh() {
    if (!isQueued) {
      isQueued = true;
      drawing = drawing.catch(ignoreProblem).then(draw);
    }
    return drawing;
  }

  function showOlder() {
    most += PAGE_SIZE;
    return attempt("No more was shown", refresh);
  }

  /** @param {Entry[]} entries */
  function hear(entries) {
    if (entries.some((entry) => isRedaction(entry) || concerns(workspace, listed, entry))) {
      refresh().catch(ignoreProblem);
    }
  }

  // Reads take turns, so that an old answer never replaces a newer one.
  let drawing = draw();
  stream.entries.listen(hear, lifetime);
  stream.access.listen(() => refresh().catch(ignoreProblem), lifetime);
  await drawing;

  const about = el("p", { class: "parent clipped" }, "Work for you, or by outside bots you keep");
  const tabs = tabLinks(
    "Period",
    PERIODS.map(({ path, label }) => [paths.activity + path, label]),
    paths.activity + below,
  );
  const element = sheet([pageHeader({ title: "Activity", about }), tabs], list, older, empty);
  return { title: new Live("Activity"), element };
}

/** @param {Activity} item */
function idsIn({ id, changes }) {
  return [id, ...changes.flatMap((it) => [it.artifactId ?? id, it.proposalId ?? id])];
}

/**
 * Whether an entry may add to the list, or change something in it. Other people's work does not.
 * @param {Workspace} workspace
 * @param {Set<unknown>} listed
 * @param {Entry} entry
 */
function concerns(workspace, listed, { payload, authorId, actingFor, resourceId, via }) {
  const { type, botId, turnId, runId, artifactId, proposalId } = payload;
  // A run's tool calls are many, and none is listed. Its first entry says that it has begun.
  if (via.kind === "run" && type.startsWith("pi.")) {
    return false;
  }
  return (
    (WORK.test(type) || type === "signal.thread.coding_session_started") &&
    ([authorId, actingFor, botId].some((id) => isMine(workspace, String(id))) ||
      [resourceId, turnId, runId, artifactId, proposalId].some((id) => listed.has(id)))
  );
}
