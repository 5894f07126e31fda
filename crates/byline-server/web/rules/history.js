/** @import { Dropped, Rule, RuleRun } from "byline-api" */
import { paths } from "../page/router.js";
import { localMoment } from "../page/time.js";
import { listing, mayChangeSettings } from "../settings/kit/listing.js";
import { tag } from "../settings/kit/parts.js";
import { TRIGGERS, ruleRunBadge, wentOnAfter } from "./frame.js";

const NEWEST_FIRST = { order: "newest" };
const PAGE_SIZE = 20;

/**
 * A rule's latest runs, and what set it off and was dropped.
 * @param {import("../settings/kit/listing.js").View} view
 * @param {Rule} rule
 */
export function history(view, { id }) {
  return Promise.all([
    listing(view, {
      title: "Latest runs",
      changes: (entry) =>
        mayChangeSettings(entry) || entry.payload.type.startsWith("signal.approval."),
      pageSize: PAGE_SIZE,
      load: (most) => view.api.list(`/rules/${id}/runs`, NEWEST_FIRST, most),
      empty: "It has not fired yet. A dry run, under Edit, shows what would set it off.",
      row: (/** @type {RuleRun} */ run) => ({
        name: localMoment(run.createdAt),
        href: paths.ruleRun(run.id),
        badges: [
          tag(TRIGGERS[run.trigger] ?? run.trigger),
          run.status !== "failed" &&
            run.steps.some((step) => wentOnAfter(run, step)) &&
            tag("went on after an error", "caution"),
          ruleRunBadge(run),
        ],
        facts: [run.error],
      }),
    }),
    listing(view, {
      title: "Dropped",
      every: 10_000,
      pageSize: PAGE_SIZE,
      load: (most) => view.api.list(`/rules/${id}/dropped`, NEWEST_FIRST, most),
      empty: "Nothing was dropped in the last 30 days.",
      row: (/** @type {Dropped} */ { reason, detail, count, lastAt }) => ({
        name: localMoment(lastAt),
        badges: [tag(reason.replace("_", " "), "bad"), count > 1 && tag(`${count} times`)],
        facts: [detail],
      }),
    }),
  ]);
}
