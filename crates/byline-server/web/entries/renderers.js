/** @import { Entry } from "byline-api" */
/** @import { ThreadView } from "../threads/page.js" */
import { waitingCall } from "../approvals/call.js";
import { approvalAmendment, approvalRequest } from "../approvals/card.js";
import { accountNeeded, unknownCall } from "../connectors/cards.js";
import { amendsMessage } from "../messages/standing.js";
import { proposalCard } from "../proposals/card.js";
import { runCard } from "../runs/card.js";
import { patchCard } from "../runs/patch.js";
import { steering } from "../runs/to-agent.js";
import { agentTools } from "../runs/tools.js";
import * as tools from "../turns/tools.js";
import { chat, redacted } from "./chat.js";
import * as facts from "./facts.js";
import * as transcript from "./transcript.js";

/** @typedef {(entry: Entry, view: ThreadView) => HTMLElement} Renderer */

/**
 * Entries that share a row when they follow each other from the same run or turn.
 * @typedef {object} Series
 * @property {(entry: Entry) => boolean} includes
 * @property {Renderer} start
 * @property {(row: HTMLElement, entry: Entry) => void} extend
 */

/** @type {Map<string, Renderer>} */
const RENDERERS = new Map(
  Object.entries({
    chat,
    redacted,
    "pi.output": transcript.output,
    "pi.assistant": transcript.assistant,
    "pi.steered": steering,
    "signal.thread.coding_session_started": transcript.command,
    "signal.thread.status_changed": transcript.status,
    "signal.thread.pi_failed": transcript.failure,
    "signal.thread.child_started": runCard,
    "signal.approval.requested": approvalRequest,
    "signal.approval.amended": approvalAmendment,
    "signal.call.waiting": waitingCall,
    "signal.call.needs_account": accountNeeded,
    "signal.call.unknown": unknownCall,
    "signal.run.patched": patchCard,
    "signal.dispatch.failed": facts.unanswered,
    "signal.dispatch.skipped": facts.unanswered,
    "signal.dispatch.stopped": facts.unanswered,
    "signal.proposal.opened": proposalCard,
    "signal.proposal.closed": facts.proposalClosed,
  }),
);

/** Something else on the page says what these say. */
const UNSHOWN = new Set([
  "signal.thread.child_finished",
  "signal.turn.queued",
  "signal.dispatch.started",
  "signal.dispatch.completed",
  "signal.feedback.given",
  "signal.feedback.withdrawn",
  "signal.attachment.added",
]);

/** @type {Series[]} */
const SERIES = [transcript.runOutput, agentTools, tools.toolCalls];

/** A series breaks at multiples of this in the log, so that no row grows without end. */
const SERIES_SPAN = 1000;

/** @param {Entry} entry */
function seriesOf(entry) {
  return SERIES.find(({ includes }) => includes(entry));
}

/** @param {Entry} entry */
export function isShown(entry) {
  const { payload, via, resourceId } = entry;
  const { type, text, ambient, deleted } = payload;
  // An edit that is erased leaves no row of its own, and a deletion shows where the message was.
  const isAboutMessage = type === "redacted" && resourceId?.startsWith("ent_");
  if (amendsMessage(entry) || isAboutMessage || (type === "signal.entry.redacted" && deleted)) {
    return false;
  }
  // An agent's message has no text when it only calls tools.
  const isEmpty = type === "signal.thread.pi_heartbeat" || (type === "pi.assistant" && text === "");
  const isPassedOver = type === "signal.dispatch.skipped" && ambient;
  return !(isEmpty && via.kind === "run") && !isPassedOver && !UNSHOWN.has(type);
}

/** @type {Renderer} */
export function renderEntry(entry, view) {
  const kind = entry.payload.type;
  const fallback = kind.startsWith("pi.") ? transcript.other : facts.unknown;
  return (seriesOf(entry)?.start ?? RENDERERS.get(kind) ?? fallback)(entry, view);
}

/**
 * @param {Entry} first The first entry of a row.
 * @param {Entry} entry A later entry.
 */
export function belongsWith(first, entry) {
  const isNear = Math.floor(first.seq / SERIES_SPAN) === Math.floor(entry.seq / SERIES_SPAN);
  return isNear && first.via.id === entry.via.id && Boolean(seriesOf(first)?.includes(entry));
}

/** @type {Series["extend"]} */
export function extendRow(row, entry) {
  seriesOf(entry)?.extend(row, entry);
}
