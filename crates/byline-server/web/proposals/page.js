/** @import { ProposalDetail } from "byline-api" */
/** @import { Open } from "../workspace/routes.js" */
import { diffView } from "../diff/view.js";
import { wholeContent } from "../documents/content.js";
import { creditLine } from "../members/credit.js";
import { el, fill, words } from "../page/dom.js";
import { pageHeader, sheet } from "../page/frame.js";
import { Live } from "../page/live.js";
import { paths } from "../page/router.js";
import { moment } from "../page/time.js";
import { redactButton } from "../redaction/dialog.js";
import { proposalText } from "../redaction/things.js";
import {
  changesOf,
  decision,
  heldNote,
  proposalStatus,
  proposedRights,
  watchProposal,
} from "./decision.js";

/** @type {Open} */
export async function proposalPage(workspace, lifetime, id) {
  const status = el("span", { role: "status" });
  const summary = el("div", { class: "stacked" });
  const heading = el("h3");
  const changes = el("div");
  const whole = wholeContent(workspace, "Read it as proposed");

  /** @param {ProposalDetail} proposal */
  function draw(proposal) {
    const { threadId, rationale, held } = proposal;
    const { title, diff } = changesOf(proposal);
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
    heading.textContent = title;
    fill(changes, diffView(diff, held ? Infinity : undefined));
    whole.show({ ...proposal, id: proposal.artifactId ?? undefined });
  }

  const first = await watchProposal(workspace, id, draw, lifetime);
  const { name, artifactId, baseVersion } = first;
  const redact = redactButton(workspace, lifetime, proposalText(id));
  const back = artifactId ? paths.document(artifactId) : paths.documents;
  const parent = el("a", { href: back }, artifactId ? words(name) : "Documents");
  const noun = first.kind === "rule" ? "rule" : "document";
  const title = baseVersion ? "Proposed change" : `Proposed ${noun}: ${name}`;
  const element = sheet(
    [pageHeader({ title: words(title), parent, back }, status)],
    summary,
    el("div", { class: "sheet-heading" }, heading, redact),
    changes,
    whole.element,
  );
  return { title: new Live(`Proposal for ${name}`), element };
}
