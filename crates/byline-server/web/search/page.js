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

const ADVICE =
  'Type a few words to find all that you may read. Narrow it with "a phrase", from:name, ' +
  "in:channel, or a date after before:, after: or on:.";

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
  /** @type {{count: number, index: number, top: number} | undefined} Where Back is to lead. */
  let left = history.state?.search;

  list.addEventListener("click", ({ target }) => {
    const index = [...list.children].findIndex((item) =>
      item.contains(/** @type {Node} */ (target)),
    );
    const search = { count: list.children.length, index, top: list.parentElement?.scrollTop };
    history.replaceState({ search }, "");
  });

  /**
   * @param {string} q
   * @param {string | null} after
   */
  async function load(q, after) {
    const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
    const query = { q, after, timeZone, limit: "30" };
    const { items, next = null } = await workspace.api.get("/search", query);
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
    if (left && next !== null && list.children.length < left.count) {
      await load(q, next);
    } else if (left) {
      list.parentElement?.scrollTo(0, left.top);
      list.querySelectorAll("a")[left.index]?.focus({ preventScroll: true });
      left = undefined;
    }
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

  const searchAgain = () => list.children.length > 0 && search(asked(), null);
  onRedaction(workspace.stream, searchAgain, lifetime);
  workspace.stream.access.listen(searchAgain, lifetime);
  parameters.watch(() => {
    input.value = asked();
    if (queryWords(asked()).length > 0) {
      search(asked(), null);
    } else {
      fill(list);
      fill(foot, emptyState("Search the workspace", ADVICE));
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
