/** @import { Run } from "byline-api" */
/** @import { ThreadView } from "../threads/page.js" */
import { ignoreProblem } from "../api/problem.js";
import { button } from "../page/controls.js";
import { attempt } from "../page/dialog.js";
import { el, fill } from "../page/dom.js";
import { Live } from "../page/live.js";
import { followActivity, isUnfinished } from "./activity.js";

/** @param {string} status */
export function statusBadge(status, label = status) {
  return el("span", { class: "run-status", "data-status": status }, label);
}

/**
 * A run's status as the server has it, with a way to stop all that is at work in its thread.
 * @param {ThreadView} view
 * @param {string} threadId The run's own.
 * @param {string} runId
 */
export function runControls({ workspace, thread, access, lifetime }, threadId, runId) {
  const { api, runs } = workspace;
  const isBusy = followActivity(workspace, threadId, lifetime);
  const status = new Live("");
  const badge = el("span", { role: "status" });
  const more = el("span", { class: "hint" }, "Work goes on");
  const stop = button("button small", () => attempt("The run was not stopped", stopAll), "Stop");
  const inThread = () => runs.all().filter((run) => run.threadId === threadId);

  async function stopAll() {
    await api.post(`/threads/${threadId}/stop`, {});
    const stopped = inThread().filter(isUnfinished);
    await Promise.all(stopped.map(({ id }) => runs.load(id).catch(ignoreProblem)));
  }

  function draw() {
    // A card is for one run. The run's own thread also holds its follow-ups.
    const run = thread.id === threadId ? foremost(inThread()) : runs.get(runId);
    status.set(run?.status ?? "");
    more.hidden = !isBusy.value || !run || isUnfinished(run);
    stop.hidden = !isBusy.value || !access.mayPost.value;
  }

  status.onChange((now) => fill(badge, now && statusBadge(now)), lifetime);
  runs.find(runId).catch(ignoreProblem);
  access.mayPost.onChange(draw, lifetime);
  isBusy.onChange(draw, lifetime);
  runs.watch(draw, lifetime);
  return el("div", { class: "run-controls" }, badge, more, stop);
}

/**
 * The run whose status is its thread's: one that runs, or else one that waits, or else the last.
 * @param {Run[]} runs
 */
function foremost(runs) {
  const latestFirst = runs.toSorted((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt));
  const running = latestFirst.find(({ status }) => status === "running");
  return running ?? latestFirst.find(isUnfinished) ?? latestFirst[0];
}
