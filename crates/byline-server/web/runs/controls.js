/** @import { Entry } from "byline-api" */
/** @import { ThreadView } from "../threads/page.js" */
import { ignoreProblem } from "../api/problem.js";
import { button } from "../page/controls.js";
import { attempt } from "../page/dialog.js";
import { el, fill } from "../page/dom.js";
import { Live } from "../page/live.js";

const FINAL = ["completed", "failed", "cancelled"];

/** @param {string} status */
export function statusBadge(status) {
  return el("span", { class: "run-status", "data-status": status }, status);
}

/**
 * A run's status as the server has it, with a way to stop the run while it lasts.
 * @param {ThreadView} view
 * @param {string} runId
 */
export function runControls({ workspace, thread, access, lifetime }, runId) {
  const { api, runs, stream } = workspace;
  const status = new Live("");
  const badge = el("span", { role: "status" });
  const stop = button("button small", cancel, "Stop");

  function cancel() {
    return attempt("The run was not stopped", async () => {
      await api.post(`/runs/${runId}/cancel`, {});
      await runs.load(runId).catch(ignoreProblem);
    });
  }

  /** @param {Entry} entry */
  function hear({ payload, via }) {
    // A follow-up is a new run in the same thread, and that thread's controls pass to it.
    if (payload.type === "signal.thread.child_started" && payload.childThreadId === thread.id) {
      runId = String(payload.runId);
      runs.refresh(runId);
    } else if (via.id === runId && status.value === "queued") {
      runs.refresh(runId);
    }
  }

  function draw() {
    fill(badge, status.value && statusBadge(status.value));
    stop.hidden = !status.value || FINAL.includes(status.value) || !access.mayPost.value;
  }

  runs.watch(() => status.set(runs.get(runId)?.status ?? ""), lifetime);
  stream.entries.listen((entries) => entries.forEach(hear), lifetime);
  runs.find(runId).catch(ignoreProblem);
  access.mayPost.onChange(draw, lifetime);
  status.watch(draw, lifetime);
  return el("div", { class: "run-controls" }, badge, stop);
}
