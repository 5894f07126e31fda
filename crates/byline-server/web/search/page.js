/** @import { Hit } from "byline-api" */
/** @import { Open } from "../workspace/routes.js" */
import { explain } from "../api/problem.js";
import { creditLine, findCredited } from "../members/credit.js";
import { button, emptyState } from "../page/controls.js";
import { el, fill } from "../page/dom.js";
import { pageHeader, sheet } from "../page/frame.js";
import { Live } from "../page/live.js";
import { navigate, parameters, paths } from "../page/router.js";
import { moment } from "../page/time.js";
import { onRedaction } from "../redaction/facts.js";
import { TYPING_PAUSE, hitIcon, hitPath, marked, queryWords } from "./hits.js";

/** @type {Open} */
export async function searchPage(workspace, lifetime) {
  const input = el("input", {
    class: "search-box",
    type: "search",
    placeholder: "Search messages, threads and documents",
    "aria-label": "Search for",
    "data-start": true,
  });
  const list = el("ul", { class: "listing hits", "aria-label": "Results" });
  const foot = el("div", { class: "search-foot", role: "status" });
  const asked = () => new URLSearchParams(parameters.value).get("q") ?? "";
  const ask = () => navigate(paths.search(input.value), { replace: true });
  let timer = 0;

  /**
   * @param {string} q
   * @param {string | null} after
   */
  async function load(q, after) {
    const { items, next = null } = await workspace.api.get("/search", { q, after, limit: "30" });
    await findCredited(workspace, items);
    if (q !== asked()) {
      return;
    }
    fill(list, ...(after ? list.children : []), ...items.map((hit) => row(hit, q)));
    const advice = "Every word must occur. Try fewer words, or the start of one.";
    fill(
      foot,
      next !== null && button("button", () => search(q, next), "Show more"),
      next === null && list.children.length === 0 && emptyState("Nothing matches", advice),
    );
  }

  /**
   * @param {string} q
   * @param {string | null} after
   */
  function search(q, after) {
    fill(foot, el("p", { class: "waiting" }, "Searching…"));
    load(q, after).catch((error) => fill(foot, el("p", { class: "problem" }, explain(error))));
  }

  /**
   * @param {Hit} hit
   * @param {string} q
   */
  function row(hit, q) {
    const link = el(
      "a",
      { href: hitPath(hit) },
      hitIcon(hit),
      el("span", { class: "listing-title" }, marked(hit.title, q, "clipped")),
      el("span", { class: "hint" }, creditLine(workspace, hit), " · ", moment(hit.ts)),
      hit.kind !== "thread" && marked(hit.snippet, q, "snippet"),
    );
    return el("li", {}, link);
  }

  onRedaction(workspace.stream, () => list.children.length > 0 && search(asked(), null), lifetime);
  parameters.watch(() => {
    input.value = asked();
    if (queryWords(asked()).length > 0) {
      search(asked(), null);
    } else {
      fill(list);
      fill(
        foot,
        emptyState("Search the workspace", "Type a few words to find all that you may read."),
      );
    }
  }, lifetime);

  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(ask, TYPING_PAUSE);
  });
  input.addEventListener("keydown", ({ key }) => {
    if (key === "Enter" && input.value === asked() && queryWords(asked()).length > 0) {
      search(asked(), null);
    }
  });
  lifetime.addEventListener("abort", () => clearTimeout(timer));
  const element = sheet([pageHeader({ title: "Search" })], input, list, foot);
  return { title: new Live("Search"), element };
}
