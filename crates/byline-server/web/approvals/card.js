/** @import { Workspace } from "../workspace/workspace.js" */
import { signed } from "../entries/byline.js";
import { findCredited, nameOf } from "../members/credit.js";
import { button } from "../page/controls.js";
import { el } from "../page/dom.js";
import { choices, waitingCard } from "./waiting.js";

const ADMINS_DECIDE = "Nobody whom it names can decide it any longer, so it falls to the admins.";

/**
 * A rule's request for approval, as the server has it now.
 * @param {Workspace} workspace
 * @param {string} id
 * @param {AbortSignal} lifetime
 */
export function approvalCard(workspace, id, lifetime) {
  const { api, me } = workspace;
  const comment = el("input", { "aria-label": "Comment", placeholder: "Comment", dir: "auto" });

  /** @param {"approve" | "reject"} verb */
  const request = (verb) => () =>
    api.post(`/approvals/${id}/${verb}`, { comment: comment.value || undefined });

  return waitingCard(workspace, lifetime, {
    id,
    title: "Approval",
    async read() {
      const approval = await api.get(`/approvals/${id}`);
      const { approverIds, decidedBy } = approval;
      const named = [me.id, ...approverIds].map((authorId) => ({ authorId, decidedBy }));
      await findCredited(workspace, named);
      return approval;
    },
    deciders({ approverIds, role, adminsDecide }) {
      const named = approverIds.map((approver) => nameOf(workspace, approver));
      return adminsDecide
        ? ["any admin who can post here"]
        : role
          ? [...named, `any ${role}`]
          : named;
    },
    content: ({ text, mayDecide, adminsDecide }, decide) => [
      text
        ? el("p", { class: "rationale text", dir: "auto" }, text)
        : el("p", { class: "absent" }, "Its text was redacted, so it cannot be approved."),
      adminsDecide && el("p", { class: "hint" }, ADMINS_DECIDE),
      mayDecide &&
        choices(
          comment,
          text && button("button primary", () => decide(request("approve")), "Approve"),
          button("button", () => decide(request("reject")), "Reject"),
        ),
    ],
  });
}

/** @type {import("../entries/renderers.js").Renderer} */
export function approvalRequest(entry, view) {
  const id = String(entry.payload.approvalId);
  return signed(entry, view, approvalCard(view.workspace, id, view.lifetime));
}
