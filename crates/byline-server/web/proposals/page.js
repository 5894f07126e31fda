/** @import { ProposalDetail } from "byline-api" */
/** @import { Open } from "../workspace/routes.js" */
import { diffView } from "../diff/view.js";
import { contentView } from "../documents/content.js";
import { creditLine } from "../members/credit.js";
import { el, fill, words } from "../page/dom.js";
import { pageHeader, sheet } from "../page/frame.js";
import { Live } from "../page/live.js";
import { paths } from "../page/router.js";
import { moment } from "../page/time.js";
import { decision, heldNote, proposalStatus, proposedRights, watchProposal } from "./decision.js";

/** @type {Open} */
export async function proposalPage(workspace, lifetime, id) {
  const first = await workspace.proposals.load(id);
  const { name, artifactId, baseVersion, threadId, rationale } = first;
  const status = el("span", { role: "status" });
  const summary = el("div", { class: "stacked" });

  /** @param {ProposalDetail} proposal */
  function draw(proposal) {
    const about = el(
      "p",
      { class: "hint" },
      creditLine(workspace, proposal),
      " · ",
      moment(proposal.createdAt),
      threadId && el("span", {}, " · ", el("a", { href: paths.thread(threadId) }, "its thread")),
    );
    fill(status, proposalStatus(proposal));
    fill(
      summary,
      about,
      rationale && el("p", { class: "box text", dir: "auto" }, rationale),
      proposedRights(proposal),
      heldNote(workspace, proposal),
      decision(workspace, proposal),
    );
  }

  watchProposal(workspace, id, draw, lifetime);
  const back = artifactId ? paths.document(artifactId) : paths.documents;
  const parent = el("a", { href: back }, artifactId ? words(name) : "Documents");
  const noun = first.kind === "rule" ? "rule" : "document";
  const title = baseVersion ? "Proposed change" : `Proposed ${noun}: ${name}`;
  const element = sheet(
    [pageHeader({ title: words(title), parent, back }, status)],
    summary,
    el("h3", {}, baseVersion ? `Changes to version ${baseVersion}` : "Content"),
    diffView(first.diff, first.held ? Infinity : undefined),
    el(
      "details",
      { class: "whole" },
      el("summary", {}, "Read it as proposed"),
      await contentView(workspace, first),
    ),
  );
  return { title: new Live(`Proposal for ${name}`), element };
}
