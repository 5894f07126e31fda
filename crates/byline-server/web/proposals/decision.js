/** @import { Entry, ProposalDetail } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { ignoreProblem } from "../api/problem.js";
import { diffView } from "../diff/view.js";
import { isConflict } from "../documents/editor.js";
import { names, readers } from "../members/audience.js";
import { findCredited, nameOf } from "../members/credit.js";
import { button } from "../page/controls.js";
import { attempt, openFormDialog } from "../page/dialog.js";
import { el, words } from "../page/dom.js";
import { field } from "../page/form.js";
import { navigate, paths } from "../page/router.js";
import { isRedaction } from "../redaction/facts.js";
import { confirmInstall, ruleReview } from "../rules/review.js";
import { statusBadge } from "../runs/controls.js";
import { mayGovern } from "../threads/lineage.js";

const CLASHES =
  "An admin has since changed the same lines of the installed rule, and this text would undo that. " +
  "It can only be accepted through the editor.";

/**
 * Reads a proposal afresh, and calls `draw` with that and with each change, once its names are known.
 * @param {Workspace} workspace
 * @param {string} id
 * @param {(proposal: ProposalDetail) => void} draw
 * @param {AbortSignal} lifetime
 */
export function watchProposal(workspace, id, draw, lifetime) {
  const { proposals, threads, stream } = workspace;
  // What the tab knew before may hold words that have been redacted since.
  let latest = proposals.get(id);
  proposals.watch(async () => {
    const proposal = proposals.get(id);
    if (proposal && proposal !== latest) {
      latest = proposal;
      await findCredited(workspace, [proposal]).catch(ignoreProblem);
      draw(latest);
    }
  }, lifetime);

  /** @param {Entry} entry */
  const changes = (entry) => {
    const isOwn = entry.resourceId === id && entry.payload.type.startsWith("signal.proposal.");
    return isOwn || mayChange(entry, latest, threads);
  };
  stream.entries.listen((entries) => entries.some(changes) && proposals.refresh(id), lifetime);
  return proposals.load(id);
}

/**
 * Whether an entry about something else may change what a proposal shows.
 * @param {Entry} entry
 * @param {ProposalDetail | undefined} proposal
 * @param {Workspace["threads"]} threads
 */
function mayChange(entry, proposal, threads) {
  const { type } = entry.payload;
  if (isRedaction(entry) || proposal?.status !== "pending") {
    return isRedaction(entry);
  }
  const { artifactId, threadId, disclosesTo, installs } = proposal;
  const isOfDocument = entry.resourceId === artifactId;
  // Who cannot see a held proposal changes with grants, and with who is a member.
  const isOfReaders = type.startsWith("signal.access.")
    ? isOfDocument || mayGovern(threads, entry.resourceId, threadId ?? "")
    : /^signal\.member\.(joined|role_changed|removed)$/.test(type);
  // What accepting a rule installs depends on the rule that is there.
  const isOfRule = /^signal\.(rule\.installed|member\.removed)$/.test(type);
  // New reviewers change who may accept.
  const isOfReviewers = isOfDocument && type === "signal.artifact.changed";
  return Boolean((disclosesTo && isOfReaders) || (installs && isOfRule) || isOfReviewers);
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
 * For a rule that waits: what accepting it will allow, and what it would undo.
 * @param {ProposalDetail} proposal
 */
export function proposedRights({ rule, status, installs }) {
  const clash = installs?.clashes && el("p", { class: "verdict warning" }, CLASHES);
  return rule && status === "pending" && el("div", { class: "stacked" }, clash, ruleReview(rule));
}

/**
 * What a proposal changes or, once it is accepted, what it did change.
 * @param {ProposalDetail} proposal
 */
export function changesOf({ diff, baseVersion, installs, amended, acceptedDiff, version }) {
  if (installs?.ruleVersion) {
    const title = `Changes to the installed rule, version ${installs.ruleVersion}`;
    return { title, diff: installs.diff };
  }
  if (acceptedDiff) {
    const edits = amended ? ", with the reviewer's edits" : "";
    return { title: `Applied in version ${version}${edits}`, diff: acceptedDiff };
  }
  return { title: baseVersion ? `Changes to version ${baseVersion}` : "Content", diff };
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
  const { installs } = proposal;
  const { api, proposals, me } = workspace;

  /**
   * @param {"accept" | "reject" | "withdraw" | "release"} verb
   * @param {object} [body]
   */
  async function decide(verb, body = {}) {
    try {
      await api.post(`/proposals/${id}/${verb}`, body);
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
    const source = installs?.source ?? String(content);
    const changes = installs?.ruleVersion ? diffView(installs.diff) : undefined;
    if (!rule || (await confirmInstall(rule, source, changes))) {
      await decide("accept", { digest });
    }
  }

  const agree = () => attempt("It was not accepted", acceptAsSeen);
  const withdraw = () => attempt("It was not withdrawn", () => decide("withdraw"));
  const letOut = () => attempt("It was not released", () => decide("release"));
  const release = mayRelease && button("button small", letOut, "Release for review");
  if (mayAccept) {
    const href = paths.proposal(id, "/edit");
    const ways = installs?.clashes
      ? [el("a", { class: "button small primary", href }, "Resolve the clash")]
      : [
          button("button small primary", agree, rule ? "Accept and install…" : "Accept"),
          el("a", { class: "button small", href }, "Edit first"),
        ];
    return [...ways, release, button("button small", openRejectDialog, "Reject")];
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
function outcome(workspace, proposal) {
  const { status, decidedBy, reason, artifactId, version, rule, amended } = proposal;
  const href = artifactId && version ? paths.document(artifactId, `/history/${version}`) : "";
  const link = el("a", { href }, `version ${version}`);
  const applied = proposal.changedNothing
    ? [", but nothing was applied: ", link, " already said the same"]
    : [" as ", link, amended && ", with edits"];
  const installed = href && rule?.name && el("a", { href: paths.rule(rule.name) }, "installed");
  // A reason that comes with no decider is Byline's own, and so is not quoted.
  const why = decidedBy ? [": “", words(reason ?? ""), "”"] : [`, since ${reason}`];
  return el(
    "p",
    { class: "hint outcome" },
    status.charAt(0).toUpperCase() + status.slice(1),
    decidedBy && el("span", {}, " by ", nameOf(workspace, decidedBy)),
    href && el("span", {}, ...applied),
    installed && el("span", {}, proposal.changedNothing ? ". The rule was " : ", and ", installed),
    reason && el("span", {}, ...why),
  );
}
