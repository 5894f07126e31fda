/** @import { Dropped, Rule, RuleRun } from "byline-api" */
import { paths } from "../page/router.js";
import { localMoment } from "../page/time.js";
import { statusBadge } from "../runs/controls.js";
import { listing } from "../settings/kit/listing.js";
import { tag } from "../settings/kit/parts.js";
import { TRIGGERS } from "./frame.js";

const LATEST = { order: "newest", limit: "20" };

/**
 * A rule's latest runs, and what set it off and was dropped.
 * @param {import("../settings/kit/listing.js").View} view
 * @param {Rule} rule
 */
export function history(view, { id }) {
  return Promise.all([
    listing(view, {
      title: "Latest runs",
      load: async () => (await view.api.get(`/rules/${id}/runs`, LATEST)).items,
      empty: "It has not fired yet. A dry run, under Edit, shows what would set it off.",
      row: (/** @type {RuleRun} */ run) => ({
        name: localMoment(run.createdAt),
        href: paths.ruleRun(run.id),
        badges: [tag(TRIGGERS[run.trigger] ?? run.trigger), statusBadge(run.status)],
        facts: [run.error],
      }),
    }),
    listing(view, {
      title: "Dropped",
      every: 10_000,
      load: async () => (await view.api.get(`/rules/${id}/dropped`, LATEST)).items,
      empty: "Nothing was dropped in the last 30 days.",
      row: (/** @type {Dropped} */ { reason, detail, count, lastAt }) => ({
        name: localMoment(lastAt),
        badges: [tag(reason.replace("_", " "), "bad"), count > 1 && tag(`${count} times`)],
        facts: [detail],
      }),
    }),
  ]);
}
