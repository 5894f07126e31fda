/** @import { Approval } from "byline-api" */
/** @import { Child } from "../page/dom.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
/** @import { Decide } from "./waiting.js" */
import { Problem } from "../api/problem.js";
import { signed } from "../entries/byline.js";
import { findCredited, memberOf, nameOf } from "../members/credit.js";
import { button } from "../page/controls.js";
import { el, fill, words } from "../page/dom.js";
import { onRedaction } from "../redaction/facts.js";
import { ApprovalTexts, textBlock } from "./texts.js";
import { choices, waitingCard } from "./waiting.js";

const AMENDED = "Someone has changed the words since you read them. Read them before you decide.";
const LACKS_APPROVERS =
  "Too few people can approve this. It expires unless more are given the role, the group or the " +
  "access that it needs.";

/**
 * A rule's request for approval, as the server has it now. Its controls stay in the page while it
 * changes, since others decide while the reader types.
 * @param {Workspace} workspace
 * @param {string} id
 * @param {AbortSignal} lifetime
 */
export function approvalCard(workspace, id, lifetime) {
  const { api, me } = workspace;
  /** @type {{approval: Approval, decide: Decide} | undefined} */
  let shown;
  const texts = new ApprovalTexts(workspace, id, lifetime, draw);
  const request = el("div", { class: "stacked" });
  const standing = el("div", { class: "stacked" });
  const notice = el("p", { class: "verdict warning", role: "alert" });
  const comment = el("input", { "aria-label": "Comment", placeholder: "Comment", dir: "auto" });
  const approve = button("button primary", () => send("approve"));
  const reject = button("button", () => send("reject"), "Reject");
  const goOn = button("button", markRead, "I have read them");
  const controls = choices(comment, approve, reject, goOn);

  /** @param {"approve" | "reject"} verb */
  function send(verb) {
    const { revision, edits } = texts;
    const hasEdits = verb === "approve" && Object.keys(edits).length > 0;
    const verdict = { comment: comment.value || undefined, revision };
    return shown?.decide(async () => {
      try {
        await api.post(
          `/approvals/${id}/${verb}`,
          hasEdits ? { ...verdict, texts: edits } : verdict,
        );
        comment.value = "";
        texts.finish();
      } catch (error) {
        // The card says so itself, once it has been read again.
        if (!(error instanceof Problem && error.code === "amended")) {
          throw error;
        }
      }
    });
  }

  // Its promise keeps the second half of a double click from the button that takes its place.
  async function markRead() {
    texts.markRead();
    comment.focus();
  }

  function draw() {
    if (!shown) {
      return;
    }
    const { approval } = shown;
    const { text, mayDecide, approvedBy, revision } = approval;
    const isErased = !text || (revision > 0 && Object.keys(approval.texts).length === 0);
    texts.show(approval);
    const hasEdits = Object.keys(texts.edits).length > 0;
    const voids = mayDecide && hasEdits && approvedBy.some((giver) => giver !== me.id);
    fill(
      request,
      text && el("p", { class: "rationale text", dir: "auto" }, text),
      isErased && el("p", { class: "absent" }, "Its text was redacted, so it cannot be approved."),
    );
    fill(
      standing,
      ...standingOf(workspace, approval),
      voids && hint("Whoever has approved must approve again, since you have changed the words."),
    );
    standing.hidden = !standing.firstChild;
    if (texts.areUnread !== Boolean(notice.textContent)) {
      notice.textContent = texts.areUnread ? AMENDED : "";
    }
    // A click that was meant for the old words must land on no decision.
    approve.hidden = texts.areUnread || isErased || !mayDecide;
    reject.hidden = texts.areUnread;
    goOn.hidden = !texts.areUnread;
    approve.textContent = hasEdits ? "Approve with edits" : "Approve";
  }

  onRedaction(workspace.stream, () => texts.forgetEarlier(), lifetime);
  return waitingCard(workspace, lifetime, {
    id,
    title: "Approval",
    async read() {
      const approval = await api.get(`/approvals/${id}`);
      const { approverIds, approvedBy, excludedIds, decidedBy } = approval;
      const ids = [me.id, ...approverIds, ...approvedBy, ...excludedIds];
      const named = ids.map((authorId) => ({ authorId, decidedBy }));
      await findCredited(workspace, named);
      return approval;
    },
    awaited: (approval) => awaited(workspace, approval),
    content(approval, decide) {
      shown = { approval, decide };
      draw();
      // Whoever has approved may still reject, while it waits for others.
      const { mayDecide, status, approvedBy } = approval;
      const mayReject = mayDecide || (status === "pending" && approvedBy.includes(me.id));
      return [request, texts.element, standing, notice, mayReject && controls];
    },
  });
}

/**
 * What it still waits for, in words that follow "Waits for".
 * @param {Workspace} workspace
 * @param {Approval} approval
 * @returns {Child[]}
 */
function awaited(workspace, { approverIds, role, adminsDecide, quorum, approvedBy, excludedIds }) {
  const named = approverIds
    .filter((id) => !approvedBy.includes(id) && !excludedIds.includes(id))
    .filter((id) => !workspace.members.get(id)?.removedAt && !(adminsDecide && quorum === 1))
    .map((id) => {
      const isGroup = memberOf(workspace, id).kind === "group";
      return el("span", {}, isGroup && "anyone in ", nameOf(workspace, id));
    });
  const others = adminsDecide ? "any admin who can post here" : role && `any ${role}`;
  const left = Math.max(quorum - approvedBy.length, 1);
  const anyOf = joined([...named, others].filter(Boolean), left > 1 ? ", " : " or ");
  const count = `${left} ${left < quorum ? "more " : ""}approval${left > 1 ? "s" : ""}`;
  if (anyOf.length === 0) {
    return [count];
  }
  return quorum > 1 ? [`${count} from `, ...anyOf] : anyOf;
}

/**
 * How far it has come, and what keeps it or the reader from going further.
 * @param {Workspace} workspace
 * @param {Approval} approval
 * @returns {Child[]}
 */
function standingOf(workspace, approval) {
  const { status, quorum, approvedBy, excludedIds, comment } = approval;
  /** @param {string[]} ids */
  const names = (ids) => {
    const each = ids.map((id) => nameOf(workspace, id));
    return joined(each, ", ");
  };
  const progress =
    quorum > 1 &&
    el(
      "p",
      { class: "quorum" },
      el("progress", { max: `${quorum}`, value: `${approvedBy.length}`, "aria-hidden": "true" }),
      hint(
        `${approvedBy.length} of ${quorum} approved`,
        approvedBy[0] && ": ",
        ...names(approvedBy),
      ),
    );
  if (status !== "pending") {
    const reason = status === "rejected" && comment;
    return [progress, reason && el("p", { class: "verdict mistake" }, "Rejected: ", words(reason))];
  }
  const fallsToAdmins =
    quorum > 1
      ? "Too few of those whom it names can decide it, so admins can too."
      : "Nobody whom it names can decide it any longer, so it falls to the admins.";
  return [
    progress,
    excludedIds.includes(workspace.me.id)
      ? hint("This was asked for by you or on your behalf, so others must decide it.")
      : excludedIds[0] && hint("Whoever asked for it cannot decide it: ", ...names(excludedIds)),
    approval.lacksApprovers
      ? el("p", { class: "verdict warning" }, LACKS_APPROVERS)
      : approval.adminsDecide && hint(fallsToAdmins),
  ];
}

/** @param {Child[]} content */
function hint(...content) {
  return el("span", { class: "hint" }, ...content);
}

/**
 * @param {Child[]} parts
 * @param {string} separator
 */
function joined(parts, separator) {
  return parts.flatMap((part) => [separator, part]).slice(1);
}

/** @type {import("../entries/renderers.js").Renderer} */
export function approvalRequest(entry, view) {
  const id = String(entry.payload.approvalId);
  return signed(entry, view, approvalCard(view.workspace, id, view.lifetime));
}

/**
 * The words as an approver left them, in a row of their own so that they can be redacted.
 * @type {import("../entries/renderers.js").Renderer}
 */
export function approvalAmendment(entry, view) {
  const texts = Object.entries(entry.payload.texts ?? {}).map(([name, text]) => {
    return el("div", { class: "named-text" }, words(name, "caption"), textBlock(String(text)));
  });
  const label = hint("Edited what is to be approved, which voided any earlier approvals.");
  return signed(entry, view, el("div", { class: "box report stacked" }, label, ...texts));
}
