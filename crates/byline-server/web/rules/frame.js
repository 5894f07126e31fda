/** @import { Entry, Rule, RuleRun, Spark } from "byline-api" */
/** @import { Child } from "../page/dom.js" */
import { el, words } from "../page/dom.js";
import { pageHeader } from "../page/frame.js";
import { Live } from "../page/live.js";
import { paths } from "../page/router.js";
import { statusBadge } from "../runs/controls.js";
import { actionLabel } from "../settings/access/actions.js";

/** @type {Record<Spark, string>} */
export const TRIGGERS = {
  entry: "On an entry",
  schedule: "On a schedule",
  webhook: "By webhook",
  manual: "By hand",
};

/** @type {Record<string, string>} The rights and the steps whose names say too little. */
const LABELS = {
  open: "Read threads",
  record: "Use hosted bots",
  send_http: "Send requests",
  use_connector: "Use connectors",
  http: "Send request",
  read: "Read document",
  tool: "Call tool",
};

/** @param {string} name Of a right, or of what a step does. */
export function labelOf(name) {
  return LABELS[name] ?? actionLabel(name);
}

/** @param {RuleRun} run */
export function awaitsApproval({ status, steps }) {
  const last = steps.at(-1);
  return status === "running" && last?.do === "approval" && last.status === "waiting";
}

/**
 * The API has a run that waits for an approval as running, and one that was rejected as cancelled.
 * @param {RuleRun} run
 */
export function ruleRunBadge(run) {
  if (awaitsApproval(run)) {
    return statusBadge("approval", "Waiting for approval");
  }
  return statusBadge(run.steps.at(-1)?.status === "rejected" ? "rejected" : run.status);
}

/**
 * Whether a step failed without stopping its run.
 * @param {RuleRun} run
 * @param {RuleRun["steps"][number]} step
 */
export function wentOnAfter({ status, steps }, step) {
  const hasStopped = step === steps.at(-1) && ["failed", "cancelled"].includes(status);
  return step.status === "failed" && !hasStopped;
}

/**
 * Leads to the last of the runs that stand failed. Only admins are told of them.
 * @param {Rule} rule
 * @param {string} look
 */
export function failedRunsLink({ failedRuns, lastFailedRunId }, look) {
  if (!failedRuns || !lastFailedRunId) {
    return false;
  }
  const link = { class: `${look} failed-runs`, href: paths.ruleRun(lastFailedRunId) };
  const count = failedRuns === 1 ? "1 failed run" : `${failedRuns} failed runs`;
  return el("a", { ...link, title: "Open the last that failed" }, count);
}

/**
 * Whether an entry may have changed how many of a rule's runs stand failed.
 * @param {Entry} entry
 */
export function changesFailedRuns({ payload: { type, status } }) {
  const isStop = type === "signal.rule.finished" && status !== "completed";
  return isStop || type === "signal.rule.resumed_run";
}

/**
 * @param {string} title
 * @param {[href: string, label: string] | null} up
 * @param {Child} tools
 * @param {HTMLElement} body
 */
export function rulePage(title, up, tools, body) {
  const parent = up && el("a", { href: up[0] }, words(up[1]));
  const header = pageHeader({ title: words(title), parent, back: up?.[0] }, tools);
  const pane = { class: "settings-pane rules", tabindex: "0", "aria-label": "Content" };
  body.classList.add("settings-body");
  const element = el("div", { class: "sheet" }, header, el("section", pane, body));
  return { title: new Live(title), element };
}
