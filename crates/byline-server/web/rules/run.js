/** @import { RuleRun, StepRecord } from "byline-api" */
import { ignoreProblem } from "../api/problem.js";
import { approvalCard } from "../approvals/card.js";
import { codeBlock } from "../markdown/highlight.js";
import { holds } from "../members/roles.js";
import { button } from "../page/controls.js";
import { attempt } from "../page/dialog.js";
import { el, fill, words } from "../page/dom.js";
import { paths } from "../page/router.js";
import { localMoment } from "../page/time.js";
import { redactButton } from "../redaction/dialog.js";
import { isRedaction } from "../redaction/facts.js";
import { ruleRunData } from "../redaction/things.js";
import { statusBadge } from "../runs/controls.js";
import { TRIGGERS, awaitsApproval, labelOf, rulePage, ruleRunBadge, wentOnAfter } from "./frame.js";

/** Passing from one step to the next writes no entry, so a run is asked for while it lasts. */
const POLL = 2000;

const CUT = "It is too long to keep here, so part of it is left out.";

/** @type {import("../workspace/routes.js").Open} */
export async function open(workspace, lifetime, id) {
  const { api, stream, role } = workspace;
  const path = /** @type {const} */ (`/rule-runs/${id}`);
  let run = await api.get(path);
  const status = el("span", { role: "status" });
  const body = el("div");
  const asking = el("div", { hidden: true });
  /** @type {string | undefined} */
  let askingId;
  const redact = redactButton(workspace, lifetime, ruleRunData(id));
  redact.classList.remove("small");

  async function read() {
    const latest = await api.get(path);
    if (JSON.stringify(latest) !== JSON.stringify(run)) {
      run = latest;
      await showApproval();
      draw();
    }
  }

  // Reads take turns, so that an old answer never replaces a newer one.
  let reading = Promise.resolve();
  const refresh = () => (reading = reading.then(read).catch(ignoreProblem));

  /** @type {(verb: "retry" | "skip" | "cancel", label: string) => HTMLElement} */
  const steer = (verb, label) => {
    const send = () => api.post(`${path}/${verb}`, {}).then(refresh);
    return button("button", () => attempt("Nothing was changed", send), label);
  };

  /** Puts the approval that the run waits for at hand, if the reader may see it. */
  async function showApproval() {
    const pending = awaitsApproval(run) ? await api.list("/approvals", { status: "pending" }) : [];
    const approval = pending.find(({ runId }) => runId === id);
    if (approval?.id !== askingId) {
      askingId = approval?.id;
      fill(asking, approval && approvalCard(workspace, approval.id, lifetime));
    }
    asking.hidden = !approval;
  }

  function draw() {
    const { threadId, entryId, steps, error } = run;
    const [last, manages] = [steps.at(-1), holds(role.value, "admin")];
    const failed = run.status === "failed";
    const href = threadId && (entryId ? paths.entry(threadId, entryId) : paths.thread(threadId));
    fill(status, ruleRunBadge(run));
    fill(
      body,
      el(
        "p",
        { class: "hint" },
        `${TRIGGERS[run.trigger]} · ${localMoment(run.createdAt)} · Version ${run.version}`,
        href && el("span", {}, " · ", el("a", { href }, "What set it off")),
      ),
      steps[0] &&
        el("ol", { class: "card guide-steps" }, ...steps.map((step) => stepRow(run, step))),
      asking,
      error &&
        error !== (last && errorOf(run, last)) &&
        el("p", { class: "verdict mistake" }, error),
      failed &&
        !manages &&
        el("p", { class: "hint" }, "An admin can try it again from where it stopped."),
      manages &&
        el(
          "div",
          { class: "actions" },
          failed && steer("retry", "Retry step"),
          failed && last?.do !== "approval" && steer("skip", "Skip step"),
          (failed || run.status === "running") && steer("cancel", "Cancel run"),
          redact,
        ),
    );
  }

  // Only admins are sent the entry which says that a failed run goes on.
  const mayChangeUntold = () =>
    run.status === "running" || (run.status === "failed" && !holds(role.value, "admin"));
  const timer = setInterval(() => mayChangeUntold() && !document.hidden && refresh(), POLL);
  lifetime.addEventListener("abort", () => clearInterval(timer));
  stream.entries.listen(
    (entries) => entries.some((e) => e.resourceId === id || isRedaction(e)) && refresh(),
    lifetime,
  );
  await showApproval();
  draw();
  return rulePage("Run", [paths.rule(run.rule), run.rule], status, body);
}

/**
 * A rejection is no error of its step, so the run's own says who rejected it, and why.
 * @param {RuleRun} run
 * @param {StepRecord} step
 */
function errorOf(run, { status, error }) {
  return status === "rejected" ? run.error : error;
}

/**
 * @param {RuleRun} run
 * @param {StepRecord} step
 */
function stepRow(run, step) {
  const { name, do: verb, status, attempts, startedAt, until, output } = step;
  const error = errorOf(run, step);
  const facts = [
    localMoment(startedAt),
    attempts > 1 && `${attempts} attempts`,
    until && `waits until ${localMoment(until)}`,
    wentOnAfter(run, step) && "the run went on",
  ];
  // The API leaves each step's output free-form.
  const made = /** @type {{threadId?: string, artifactId?: string, cut?: boolean} | null} */ (
    output
  );
  const thread = made?.threadId && paths.thread(made.threadId);
  const artifact = made?.artifactId && paths.document(made.artifactId);
  return el(
    "li",
    { class: status === "completed" ? "done" : undefined },
    el(
      "div",
      { class: "sheet-heading" },
      el("h3", {}, labelOf(verb), " ", !Number(name) && words(name, "badge")),
      statusBadge(status),
    ),
    el(
      "p",
      { class: "hint" },
      facts.filter(Boolean).join(" · "),
      thread && el("span", {}, " · ", el("a", { href: thread }, "Its thread")),
      artifact && el("span", {}, " · ", el("a", { href: artifact }, "Its document")),
    ),
    error && el("p", { class: "verdict mistake" }, error.replace(/^step .*?\): /, "")),
    Object.keys(output ?? {})[0] &&
      el(
        "details",
        {},
        el("summary", { class: "hint" }, made?.cut ? "Output, cut short" : "Output"),
        made?.cut && el("p", { class: "hint" }, CUT),
        codeBlock(JSON.stringify(output, null, 2), "json"),
      ),
  );
}
