/** @import { Approval } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { follow } from "../api/follow.js";
import { explain } from "../api/problem.js";
import { signed } from "../entries/byline.js";
import { findCredited, nameOf } from "../members/credit.js";
import { button } from "../page/controls.js";
import { attempt } from "../page/dialog.js";
import { el, fill } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { moment } from "../page/time.js";
import { statusBadge } from "../runs/controls.js";

/**
 * A rule's request for approval, as the server has it now, to be decided in place.
 * @param {Workspace} workspace
 * @param {string} id
 * @param {AbortSignal} lifetime
 */
export function approvalCard(workspace, id, lifetime) {
  const { api, stream, me } = workspace;
  const status = el("span", { role: "status" });
  const term = el("p", { class: "hint" });
  const body = el("div", { class: "stacked" });
  const comment = el("input", { "aria-label": "Comment", placeholder: "Comment", dir: "auto" });

  /** @type {(verb: "approve" | "reject") => () => void} */
  const decide = (verb) => () => {
    const verdict = { comment: comment.value || undefined };
    return attempt("Nothing was decided", () => api.post(`/approvals/${id}/${verb}`, verdict));
  };
  const choices = el(
    "div",
    { class: "actions" },
    el("div", { class: "field" }, comment),
    el(
      "div",
      { class: "actions" },
      button("button primary", decide("approve"), "Approve"),
      button("button", decide("reject"), "Reject"),
    ),
  );

  async function read() {
    const approval = await api.get(`/approvals/${id}`);
    const { approverIds, decidedBy } = approval;
    const named = [me.id, ...approverIds].map((authorId) => ({ authorId, decidedBy }));
    await findCredited(workspace, named);
    return approval;
  }

  /** @param {Approval} approval */
  function draw({ status: state, text, expiresAt, approverIds, role, decidedBy, mayDecide }) {
    const names = approverIds.map((approver) => nameOf(workspace, approver));
    const deciders = [...names, ...(role ? [`any ${role}`] : [])].flatMap((one) => [" or ", one]);
    fill(status, statusBadge(state));
    if (state === "pending") {
      fill(term, "Waits for ", ...deciders.slice(1), " until ", moment(expiresAt));
    } else {
      fill(term, ...(decidedBy ? ["Decided by ", nameOf(workspace, decidedBy)] : ["Not decided"]));
    }
    fill(body, el("p", { class: "rationale text", dir: "auto" }, text), mayDecide && choices);
  }

  follow(stream, lifetime, (e) => e.payload.approvalId === id || e.resourceId === me.id, read).then(
    (approval) => approval.watch(draw, lifetime),
    (error) => fill(body, el("p", { class: "problem" }, explain(error))),
  );
  const head = el(
    "div",
    { class: "run-card" },
    el("span", { class: "run-mark" }, icon("shield")),
    el("div", { class: "run-title" }, el("strong", {}, "Approval"), term),
    status,
  );
  return el("div", { class: "box approval-card stacked" }, head, body);
}

/** @type {import("../entries/renderers.js").Renderer} */
export function approvalRequest(entry, view) {
  const id = String(entry.payload.approvalId);
  return signed(entry, view, approvalCard(view.workspace, id, view.lifetime));
}
