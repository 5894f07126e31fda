/** @import { ProposalDetail } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { Problem, ignoreProblem } from "../api/problem.js";
import { isConflict } from "../documents/editor.js";
import { names, readers } from "../members/audience.js";
import { findCredited, nameOf } from "../members/credit.js";
import { button } from "../page/controls.js";
import { attempt, openFormDialog } from "../page/dialog.js";
import { el, words } from "../page/dom.js";
import { field } from "../page/form.js";
import { navigate, paths } from "../page/router.js";
import { confirmInstall, ruleReview } from "../rules/review.js";
import { statusBadge } from "../runs/controls.js";

/**
 * Calls `draw` whenever the tab learns something new of a proposal, once its names are known.
 * @param {Workspace} workspace
 * @param {string} id
 * @param {(proposal: ProposalDetail) => void} draw
 * @param {AbortSignal} lifetime
 */
export function watchProposal(workspace, id, draw, lifetime) {
  /** @type {ProposalDetail | undefined} */
  let latest;
  workspace.proposals.watch(async () => {
    const proposal = workspace.proposals.get(id);
    if (proposal && proposal !== latest) {
      latest = proposal;
      await findCredited(workspace, [proposal]).catch(ignoreProblem);
      draw(latest);
    }
  }, lifetime);
}

/** @param {ProposalDetail} proposal */
export function proposalStatus({ status, held }) {
  return statusBadge(held && status === "pending" ? "held" : status);
}

/**
 * For a held proposal: who cannot see it yet, and what they will be shown.
 * @param {Workspace} workspace
 * @param {ProposalDetail} proposal
 */
export function heldNote(workspace, { disclosesTo }) {
  if (!disclosesTo) {
    return null;
  }
  const { everyone, memberIds } = disclosesTo;
  const outsiders = [...names(workspace, memberIds), " cannot see it yet. "];
  return el(
    "p",
    { class: "verdict warning" },
    "Held, since a bot wrote it in a private thread. ",
    ...(memberIds.length > 0 ? outsiders : []),
    "Accepting or releasing it shows this change to ",
    ...(everyone || memberIds.length === 0 ? readers(workspace, disclosesTo) : ["them"]),
    ". Its rationale and its thread stay private.",
  );
}

/**
 * For a rule that waits: what accepting it will allow.
 * @param {ProposalDetail} proposal
 */
export function proposedRights({ rule, status }) {
  return rule && status === "pending" && ruleReview(rule);
}

/**
 * Accepts a proposal. A rule that would merge into text that nobody has read counts as a conflict.
 * @param {Workspace} workspace
 * @param {string} id
 * @param {object} acceptance
 */
export async function accept({ api }, id, acceptance) {
  try {
    await api.post(`/proposals/${id}/accept`, acceptance);
  } catch (error) {
    if (error instanceof Problem && error.code === "digest_mismatch") {
      error.code = "edit_conflict";
    }
    throw error;
  }
}

/**
 * What the reader can do about a proposal or, once it is closed, what was done.
 * @param {Workspace} workspace
 * @param {ProposalDetail} proposal
 */
export function decision(workspace, proposal) {
  const content =
    proposal.status === "pending" ? choices(workspace, proposal) : [outcome(workspace, proposal)];
  return el("div", { class: "actions decision" }, ...content);
}

/**
 * @param {Workspace} workspace
 * @param {ProposalDetail} proposal
 */
function choices(workspace, proposal) {
  const { id, mayAccept, mayRelease, authorId, actingFor, content, rule, digest } = proposal;
  const { api, proposals, me } = workspace;

  /**
   * @param {"accept" | "reject" | "withdraw" | "release"} verb
   * @param {object} [body]
   */
  async function decide(verb, body = {}) {
    try {
      await (verb === "accept"
        ? accept(workspace, id, body)
        : api.post(`/proposals/${id}/${verb}`, body));
      // The button stays pressed until it is replaced by the outcome.
      await proposals.load(id).catch(ignoreProblem);
    } catch (error) {
      proposals.refresh(id);
      if (!isConflict(error)) {
        throw error;
      }
      navigate(paths.proposal(id, "/resolve"));
    }
  }

  function openRejectDialog() {
    const reason = el("input", { autocomplete: "off", dir: "auto" });
    const reject = () => decide("reject", { reason: reason.value || undefined });
    const hint = "Optional. A bot reads it the next time that it opens the document.";
    openFormDialog(
      "Reject this proposal",
      "Reject proposal",
      reject,
      field("Reason", reason, hint),
    );
  }

  async function acceptAsSeen() {
    if (!rule || (await confirmInstall(rule, String(content)))) {
      await decide("accept", { digest });
    }
  }

  const agree = () => attempt("It was not accepted", acceptAsSeen);
  const withdraw = () => attempt("It was not withdrawn", () => decide("withdraw"));
  const letOut = () => attempt("It was not released", () => decide("release"));
  const release = mayRelease && button("button small", letOut, "Release for review");
  if (mayAccept) {
    return [
      button("button small primary", agree, rule ? "Accept and install…" : "Accept"),
      el("a", { class: "button small", href: paths.proposal(id, "/edit") }, "Edit first"),
      release,
      button("button small", openRejectDialog, "Reject"),
    ];
  }
  return [
    release || el("p", { class: "hint" }, "It waits for someone who may review it."),
    [authorId, actingFor].includes(me.id) && button("button small", withdraw, "Withdraw"),
  ];
}

/**
 * @param {Workspace} workspace
 * @param {ProposalDetail} proposal
 */
function outcome(workspace, { status, decidedBy, reason, artifactId, version, rule }) {
  const made = artifactId && version && paths.document(artifactId, `/history/${version}`);
  return el(
    "p",
    { class: "hint outcome" },
    status.charAt(0).toUpperCase() + status.slice(1),
    decidedBy && el("span", {}, " by ", nameOf(workspace, decidedBy)),
    made ? el("span", {}, " as ", el("a", { href: made }, `version ${version}`)) : null,
    made && rule?.name
      ? el("span", {}, ", and ", el("a", { href: paths.rule(rule.name) }, "installed"))
      : null,
    reason && el("span", {}, ": “", words(reason), "”"),
  );
}
