/** @import { Activity, ActivityChange } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { revertVersion } from "../documents/revert.js";
import { openWhy } from "../entries/why.js";
import { avatar } from "../members/avatar.js";
import { creditLine, memberOf, nameOf } from "../members/credit.js";
import { button } from "../page/controls.js";
import { attempt } from "../page/dialog.js";
import { el, words } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { paths } from "../page/router.js";
import { moment } from "../page/time.js";
import { statusBadge } from "../runs/controls.js";
import { costText } from "../settings/usage/cost.js";
import { callLabel, changeLink } from "./labels.js";
import { isUndoable, openUndoDialog } from "./undo.js";

const UNSETTLED = ["queued", "started", "waiting"];

/** @type {Record<string, string>} What was done, by kind. */
const PHRASES = {
  turn: "took a turn",
  run: "worked",
  edit: "made a change",
  proposal: "proposed a change",
};

/**
 * Whether this is the reader, or an outside bot that they keep.
 * @param {Workspace} workspace
 * @param {string} id
 */
export function isMine({ me, members }, id) {
  return id === me.id || members.get(id)?.keeperId === me.id;
}

/**
 * @param {Workspace} workspace
 * @param {Activity} item
 * @param {() => Promise<void>} refresh Reads the list again.
 */
export function activityRow(workspace, item, refresh) {
  const { id, kind, agentId, principalId, entryId, asked, status, calls, changes } = item;
  const isSettled = !UNSETTLED.includes(status ?? "");
  const mayUndo =
    kind === "turn" && isSettled && isMine(workspace, principalId) && changes.some(isUndoable);
  const callItems = calls.map((call) => el("li", {}, callLabel(call, isSettled)));
  const changeItems = changes.map((change) => changeRow(workspace, change, refresh));
  const why = button("button small", () => openWhy(workspace, { id: entryId }), "Why");
  const foot = el(
    "div",
    { class: "actions" },
    status && statusBadge(status === "started" ? "running" : status),
    el("p", { class: "hint" }, usageText(item)),
    mayUndo && button("button small", () => openUndoDialog(workspace, item, refresh), "Undo turn"),
  );
  return el(
    "li",
    { id: `activity-${id}`, tabindex: "-1" },
    avatar(memberOf(workspace, agentId)),
    el(
      "div",
      { class: "stacked" },
      el("div", { class: "sheet-heading" }, headline(workspace, item), why),
      asked &&
        el(
          "div",
          {},
          el("p", { class: "caption" }, nameOf(workspace, principalId), " asked"),
          el("p", { class: "box text", dir: "auto" }, asked),
        ),
      calls.length > 0 && el("ul", { class: "calls", "aria-label": "Calls" }, ...callItems),
      changes.length > 0 && el("ul", { class: "changes", "aria-label": "Changes" }, ...changeItems),
      status && foot,
    ),
  );
}

/**
 * @param {Workspace} workspace
 * @param {Activity} item
 */
function headline(workspace, item) {
  const { kind, agentId, principalId, threadId, threadTitle, entryId, ts } = item;
  const wasAsked = principalId !== agentId;
  // An outside bot has a role of its own, and acts for nobody.
  const actingFor = wasAsked && !memberOf(workspace, agentId).role ? principalId : undefined;
  const title = threadTitle || "a direct thread";
  // A run's entry is in the thread that started it.
  const href =
    threadId && (kind === "run" ? paths.thread(threadId) : paths.entry(threadId, entryId));
  return el(
    "p",
    { class: "headline" },
    creditLine(workspace, { authorId: agentId, actingFor }),
    wasAsked && !actingFor && el("span", {}, " asked by ", nameOf(workspace, principalId), ","),
    ` ${PHRASES[kind] ?? "worked"} `,
    href && (kind === "run" ? "on the run " : "in "),
    href && el("a", { class: "clipped", href, title }, words(title)),
    " ",
    moment(ts),
  );
}

/**
 * @param {Workspace} workspace
 * @param {ActivityChange} change
 * @param {() => Promise<void>} refresh
 */
function changeRow(workspace, change, refresh) {
  const { artifactId, name, version, proposalId, proposalStatus, undone } = change;
  const isCreation = version === 1;
  const verb = proposalId ? "Proposal for" : isCreation ? "Created" : "Edited";

  async function revert() {
    await revertVersion(workspace.api, String(artifactId), Number(version));
    await refresh();
  }

  const undo = button("button small", () => attempt("Nothing was undone", revert), "Undo");
  undo.ariaLabel = `Undo: version ${version} of ${name}`;
  return el(
    "li",
    {},
    icon(proposalId ? "proposal" : "document"),
    el(
      "p",
      {},
      `${verb} `,
      changeLink(change),
      Number(version) > 1 && el("span", { class: "hint" }, ` version ${version}`),
    ),
    proposalStatus && statusBadge(proposalStatus),
    undone && el("span", { class: "badge" }, isCreation ? "archived" : "undone"),
    Number(version) > 1 && !undone && undo,
  );
}

/** @param {Activity} item */
function usageText({ tokens, cost }) {
  if (!tokens) {
    return "";
  }
  const [input, output] = [tokens.inputTokens, tokens.outputTokens].map((n) => n.toLocaleString());
  return `${input} tokens in, ${output} out${cost ? ` · cost ${costText(cost)}` : ""}`;
}
