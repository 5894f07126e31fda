/** @import { ProposalDetail } from "byline-api" */
/** @import { Renderer } from "../entries/renderers.js" */
import { explain } from "../api/problem.js";
import { diffView } from "../diff/view.js";
import { signed } from "../entries/byline.js";
import { el, fill, words } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { paths } from "../page/router.js";
import {
  changesOf,
  decision,
  heldNote,
  proposalStatus,
  proposedRights,
  watchProposal,
} from "./decision.js";

const LINES_SHOWN = 14;

/** @type {Renderer} */
export function proposalCard(entry, view) {
  const { workspace, lifetime } = view;
  const id = String(entry.payload.proposalId);
  const phrase = el("p", { class: "hint" }, "Proposed a change to");
  const link = el("a", { href: paths.proposal(id) }, words(String(entry.payload.name)));
  const status = el("span", { role: "status" });
  const body = el("div", { class: "stacked" });

  /** @param {ProposalDetail} proposal */
  function draw(proposal) {
    if (proposal.installs?.ruleVersion) {
      phrase.textContent = "Proposed a change to the rule";
    } else if (proposal.baseVersion === null) {
      phrase.textContent = `Proposed a new ${proposal.kind === "rule" ? "rule" : "document"}`;
    }
    // A held change is shown whole, since all of it would be disclosed.
    const lines = proposal.held ? Infinity : LINES_SHOWN;
    const { title, diff } = changesOf(proposal);
    const isCaptioned = proposal.amended || Boolean(proposal.installs?.ruleVersion);
    fill(status, proposalStatus(proposal));
    fill(
      body,
      proposal.rationale && el("p", { class: "rationale", dir: "auto" }, proposal.rationale),
      proposedRights(proposal),
      isCaptioned && el("p", { class: "caption" }, title),
      (proposal.status === "pending" || proposal.amended) && diffView(diff, lines),
      heldNote(workspace, proposal),
      decision(workspace, proposal),
    );
  }

  watchProposal(workspace, id, draw, lifetime).catch((error) => {
    fill(body, el("p", { class: "problem" }, explain(error)));
  });
  const head = el(
    "div",
    { class: "run-card" },
    el("span", { class: "run-mark" }, icon("proposal")),
    el("div", { class: "run-title" }, phrase, link),
    status,
  );
  return signed(entry, view, el("div", { class: "box proposal-card stacked" }, head, body));
}
