/** @import { Open } from "../workspace/routes.js" */
import { revealHeading } from "../markdown/prose.js";
import { nameOf } from "../members/credit.js";
import { emptyState } from "../page/controls.js";
import { el, fill } from "../page/dom.js";
import { moves } from "../page/router.js";
import { moment } from "../page/time.js";
import { pendingProposals } from "../proposals/pending.js";
import { contentView } from "./content.js";
import { ADMINS_REVIEW } from "./details.js";
import { documentPage, openDocument } from "./view.js";

/** @type {Open} */
export async function readPage(workspace, lifetime, id) {
  const [view, pending] = await Promise.all([
    openDocument(workspace, lifetime, id),
    pendingProposals(workspace, lifetime, id),
  ]);
  const about = el("p", { class: "hint" });
  const body = el("div");

  async function draw() {
    const artifact = view.latest.value;
    const content = await contentView(workspace, artifact);
    if (artifact !== view.latest.value) {
      return;
    }
    const reviewers = artifact.reviewerIds.flatMap((reviewer, index) => {
      return [index === 0 ? " · Reviewers: " : ", ", nameOf(workspace, reviewer)];
    });
    const advice = view.mayEdit.value ? "Choose Edit to write it." : "Ask an editor to write it.";
    const fallback = artifact.adminsReview && ` · ${ADMINS_REVIEW}`;
    fill(
      about,
      `Version ${artifact.version} · `,
      moment(artifact.updatedAt),
      ...reviewers,
      fallback,
    );
    fill(body, artifact.content === "" ? emptyState("This document is empty", advice) : content);
  }

  view.latest.onChange(draw, lifetime);
  await draw();
  moves.listen(() => revealHeading(body), lifetime);
  return { ...documentPage(view, "", pending, about, body), onShown: () => revealHeading(body) };
}
