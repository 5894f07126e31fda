/** @import { Entry, Proposal } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { LiveList } from "../api/live-list.js";
import { creditLine, findCredited } from "../members/credit.js";
import { button } from "../page/controls.js";
import { arrange, drawnOnce, el, words } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { paths } from "../page/router.js";

/** More than this would push the documents below them out of sight. */
const SHOWN_AT_FIRST = 5;

/**
 * The proposals that wait for a decision. It takes no room when there are none.
 * @param {Workspace} workspace
 * @param {AbortSignal} lifetime
 * @param {string | null} [artifactId] Lists only this document's.
 */
export async function pendingProposals(workspace, lifetime, artifactId = null) {
  const { api, stream, me } = workspace;
  /** @type {LiveList<Proposal>} */
  const pending = new LiveList({
    async readAll() {
      const listed = await api.list("/proposals", { status: "pending", artifactId });
      await findCredited(workspace, listed);
      return listed;
    },
    async readOne(id) {
      const proposal = await api.get(`/proposals/${id}`);
      await findCredited(workspace, [proposal]);
      return proposal.status === "pending" ? proposal : undefined;
    },
    order: (a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt),
  });

  /** @param {Entry} entry */
  function apply({ payload, resourceId: about }) {
    switch (payload.type) {
      case "signal.proposal.opened":
      case "signal.proposal.released":
        // The fact does not say which document it is for, and one document's list is short.
        return artifactId ? pending.refresh() : pending.fetch([String(about)]);
      case "signal.proposal.closed":
        return pending.remove(({ id }) => id === about);
      case "signal.entry.redacted":
        return pending.reread(({ id }) => id === about);
      case "signal.artifact.redacted":
        return pending.reread((proposal) => proposal.artifactId === about || proposal.held);
      case "signal.access.granted":
      case "signal.access.revoked":
        return payload.principalId === me.id && pending.refresh();
      default:
        return false;
    }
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

  stream.entries.listen((entries) => entries.forEach(apply), lifetime);
  await pending.refresh();
  const list = el("ul", { class: "listing" });
  const title = "Waiting for review";
  const more = button("", showAll);
  const head = el("div", { class: "pending-head" }, el("h3", {}, title), more);
  const element = el("section", { class: "pending", "aria-label": title }, head, list);
  const rowOf = drawnOnce(row);
  let most = SHOWN_AT_FIRST;

  function draw() {
    const all = pending.items.value;
    element.hidden = all.length === 0;
    arrange(list, all.slice(0, most).map(rowOf));
    more.hidden = all.length <= most;
    more.textContent = `Show all ${all.length}`;
  }

  function showAll() {
    most = Infinity;
    draw();
    list.querySelectorAll("a")[SHOWN_AT_FIRST]?.focus();
  }

  pending.items.watch(draw, lifetime);
  return element;
}
