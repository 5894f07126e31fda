/** @import { BlameSpan } from "byline-api" */
/** @import { Open } from "../workspace/routes.js" */
import { creditLine, findCredited } from "../members/credit.js";
import { emptyState } from "../page/controls.js";
import { el, fill } from "../page/dom.js";
import { paths } from "../page/router.js";
import { moment } from "../page/time.js";
import { documentPage, followDocument, openDocument } from "./view.js";

/** @type {Open} */
export async function blamePage(workspace, lifetime, id) {
  const view = await openDocument(workspace, lifetime, id);
  const spans = await followDocument(view, async () => {
    const { items } = await workspace.api.get(`/artifacts/${id}/blame`);
    await findCredited(workspace, items);
    return items;
  });

  /** @param {BlameSpan} span */
  function row(span) {
    const { version, proposalId, ts, line, lines } = span;
    const source = el(
      "p",
      { class: "hint" },
      el("a", { href: paths.document(id, `/history/${version}`) }, `v${version}`),
      proposalId && " · ",
      proposalId && el("a", { href: paths.proposal(proposalId) }, "proposal"),
      " · ",
      moment(ts),
    );
    const numbered = el("ol", { class: "blame-lines", start: String(line) });
    lines.forEach((text) => numbered.append(el("li", {}, text.replace(/\n$/, ""))));
    const credit = el("div", { class: "blame-credit" }, creditLine(workspace, span), source);
    return el("div", { class: "blame-span" }, credit, numbered);
  }

  const body = el("div");
  spans.watch((all) => {
    const advice = "Once the document has some text, each line's author is shown here.";
    const table = all.length > 0 && el("div", { class: "blame" }, ...all.map(row));
    fill(body, table || emptyState("No lines yet", advice));
  }, lifetime);
  return documentPage(view, "/blame", body);
}
