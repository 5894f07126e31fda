/** @import { Proposal } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { follow } from "../api/follow.js";
import { creditLine, findCredited } from "../members/credit.js";
import { el, fill, words } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { paths } from "../page/router.js";
import { isRedaction } from "../redaction/facts.js";

/**
 * The proposals that wait for a decision. It takes no room when there are none.
 * @param {Workspace} workspace
 * @param {AbortSignal} lifetime
 * @param {string | null} [artifactId] Lists only this document's.
 */
export async function pendingProposals(workspace, lifetime, artifactId = null) {
  async function read() {
    const listed = await workspace.api.list("/proposals", { status: "pending", artifactId });
    await findCredited(workspace, listed);
    return listed;
  }

  /** @param {Proposal} proposal */
  function row(proposal) {
    const { id, name, rationale } = proposal;
    const title = el(
      "span",
      { class: "listing-title" },
      words(artifactId ? rationale || "A proposed change" : name, "clipped"),
    );
    const credit = creditLine(workspace, proposal);
    return el("li", {}, el("a", { href: paths.proposal(id) }, icon("proposal"), title, credit));
  }

  const pending = await follow(
    workspace.stream,
    lifetime,
    (entry) => /^signal\.(proposal|access)\./.test(entry.payload.type) || isRedaction(entry),
    read,
  );
  const element = el("section", { class: "pending", "aria-label": "Waiting for review" });
  pending.watch((all) => {
    element.hidden = all.length === 0;
    const list = el("ul", { class: "listing" }, ...all.map(row));
    fill(element, el("h3", {}, "Waiting for review"), list);
  }, lifetime);
  return element;
}
