// Messages for the agent in a sandbox run's thread. Any other message there is for people.

/** @import { Entry } from "byline-api" */
/** @import { Renderer } from "../entries/renderers.js" */
/** @import { ThreadView } from "../threads/page.js" */
import { follow } from "../api/follow.js";
import { ignoreProblem } from "../api/problem.js";
import { fact, unknown } from "../entries/facts.js";
import { replyLine } from "../entries/reply.js";
import { el, fill } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { Live } from "../page/live.js";

export const TO_AGENT_KEYS = /Mac|iP/.test(navigator.platform) ? "⌥Enter" : "Alt+Enter";

/** How far into its thread a run's first entry is looked for. */
const OPENING_REACH = "20";

/** @param {Entry} entry */
function isOpening({ payload, via }) {
  return payload.type === "signal.thread.coding_session_started" && via.kind === "run";
}

/**
 * Whether a thread has an agent to write to. A local run has none here, and nor has a bot's
 * command, whose first entry names neither a task nor the command.
 * @param {ThreadView} view
 */
export function followAgent({ workspace: { api, stream, runs }, thread, lifetime }) {
  const hasAgent = new Live(false);

  /** @param {string} runId */
  async function find(runId) {
    if ((await runs.find(runId)).kind !== "sandbox") {
      return;
    }
    const start = await follow(
      stream,
      lifetime,
      (entry) => entry.threadId === thread.id && isOpening(entry),
      () => api.get(`/threads/${thread.id}/entries`, { order: "oldest", limit: OPENING_REACH }),
    );
    start.watch(({ items }) => {
      const opening = items.find(isOpening)?.payload;
      hasAgent.set(!opening || Boolean(opening.command || opening.task));
    }, lifetime);
  }

  if (thread.runId) {
    find(thread.runId).catch(ignoreProblem);
  }
  return hasAgent;
}

/**
 * Says that a message was for the agent, and whether it has reached one that was at work. It goes
 * outside the message's box, where no message's own words can be.
 * @param {Entry} entry
 * @param {ThreadView} view
 */
export function toAgentNote({ id, payload }, { steered, lifetime }) {
  if (!payload.toAgent) {
    return null;
  }
  const element = el("p", { class: "to-agent" });
  const files = payload.attachments ? ", without its files" : "";
  steered.watch((ids) => {
    const hasReached = ids.includes(id);
    element.classList.toggle("reached", hasReached);
    const state = hasReached ? "Reached the agent" : "Sent to the agent";
    fill(element, icon(hasReached ? "check" : "run"), state + files);
  }, lifetime);
  return element;
}

/**
 * The place in a transcript at which the agent was given a message. Only its run can say so.
 * @type {Renderer}
 */
export function steering(entry, view) {
  const { entryId } = entry.payload;
  if (entry.via.kind !== "run" || typeof entryId !== "string") {
    return unknown(entry, view);
  }
  view.steered.set([...view.steered.value, entryId]);
  const element = fact(entry, view, "gave the agent a message");
  element.append(el("span", { class: "reason" }, replyLine(view, entryId)));
  return element;
}
