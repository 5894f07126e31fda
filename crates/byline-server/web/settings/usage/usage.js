/** @import { TokenCount, UsageItem } from "byline-api" */
/** @import { View } from "../kit/listing.js" */
import { explain } from "../../api/problem.js";
import { holds } from "../../members/roles.js";
import { el, fill } from "../../page/dom.js";
import { Channel } from "../../page/live.js";
import { titleFinder } from "../../threads/titles.js";
import { fieldGroup } from "../kit/forms.js";
import { panel, rowList } from "../kit/listing.js";
import { DAY, nameOf } from "../kit/parts.js";
import { budgetListing } from "./budgets.js";
import { compact, dayChart, meter } from "./charts.js";
import { costText } from "./cost.js";

const DATE = new Intl.DateTimeFormat(undefined, {
  month: "short",
  day: "numeric",
  timeZone: "UTC",
});

/** @param {UsageItem[]} items */
function sum(items) {
  /** @param {TokenCount[]} counts */
  const tokens = (counts) => counts.reduce((n, c) => n + c.inputTokens + c.outputTokens, 0);
  return {
    metered: tokens(items),
    cached: items.reduce((total, item) => total + item.cachedInputTokens, 0),
    estimated: tokens(items.map((item) => item.estimated)),
    reported: tokens(items.map((item) => item.reported)),
    cost: items.reduce((total, item) => total + item.cost, 0),
  };
}

/** @type {import("../sections.js").Section} */
export const usage = {
  path: "usage",
  title: "Usage",
  needs: "viewer",
  about: "Budgets count what Byline metered or estimated. What a run reports counts for nothing.",
  async draw(view) {
    const seesAll = holds(view.role.value, "admin");
    /** @type {number | null} */
    let dailyCap = null;
    /** @type {Channel<void>} */
    const budgetReads = new Channel();
    const budgets = await budgetListing(view, (budgets) => {
      const whose = seesAll ? null : view.me.id;
      const daily = budgets.find((b) => b.period === "day" && b.principalId === whose);
      dailyCap = daily?.tokens ?? null;
      budgetReads.send();
    });
    const { element: choice, read } = fieldGroup([
      {
        name: "span",
        label: "Period",
        half: true,
        value: "30",
        choices: ["7", "30", "90"].map((days) => [days, `Last ${days} days`]),
      },
      {
        name: "groupBy",
        label: "Break down by",
        half: true,
        choices: Object.entries({ bot: "Agent", principal: "Who asked", thread: "Thread" }),
      },
    ]);
    const report = el("div", { class: "form" });

    // Reads take turns, so that an old answer never replaces a newer one.
    let drawing = Promise.resolve();
    let isQueued = false;

    async function drawNow() {
      isQueued = false;
      const parts = await reportOf(view, read(), dailyCap).catch((error) => [
        rowList([], explain(error)),
      ]);
      const next = el("div", { class: "form" }, ...parts);
      // Drawing the same again would drop the reader's selection.
      if (!next.isEqualNode(report)) {
        fill(report, ...parts);
      }
    }

    function draw() {
      if (!isQueued) {
        isQueued = true;
        drawing = drawing.then(drawNow);
      }
      return drawing;
    }

    await draw();
    choice.addEventListener("change", draw);
    budgetReads.listen(draw, view.lifetime);
    return [budgets, panel(seesAll ? "Everyone's usage" : "Your usage", [choice], report)];
  },
};

/**
 * @param {View} view
 * @param {Record<string, string>} choice
 * @param {number | null} cap
 */
async function reportOf(view, { span, groupBy = "bot" }, cap) {
  const first = (Math.floor(Date.now() / DAY) + 1 - Number(span)) * DAY;
  const since = new Date(first).toISOString();
  const [byDay, groups] = await Promise.all([
    view.api.list("/usage", { since, groupBy: "day" }),
    view.api.list("/usage", { since, groupBy }),
  ]);
  if (byDay.length === 0) {
    return [rowList([], "Nothing used in this period. Mention a hosted bot, and it shows here.")];
  }

  const days = Array.from({ length: Number(span) }, (_, index) => {
    const day = first + index * DAY;
    return {
      label: DATE.format(day),
      ...sum(byDay.filter((item) => Date.parse(item.day ?? "") === day)),
    };
  });
  const counted = days.map(({ label, metered, estimated }) => ({
    label,
    parts: { metered, estimated },
  }));
  const claimed = days.map(({ label, reported }) => ({ label, parts: { reported } }));
  const total = sum(byDay);
  const figures = Object.entries({
    "Metered tokens": compact(total.metered),
    "Estimated tokens": compact(total.estimated),
    Cost: costText(total.cost),
    "Reported by runs": compact(total.reported),
  }).map(([term, figure]) => el("div", {}, el("dt", {}, term), el("dd", {}, figure)));
  if (total.cached > 0) {
    figures[0]?.append(el("dd", { class: "hint" }, `${compact(total.cached)} of them cached`));
  }
  return [
    el("dl", { class: "card figures" }, ...figures),
    dayChart("Tokens a day (UTC)", counted, cap),
    total.reported > 0 && dayChart("Reported by runs, outside budgets", claimed),
    await breakdown(view, groups),
  ];
}

/**
 * @param {View} view
 * @param {UsageItem[]} groups
 */
async function breakdown(view, groups) {
  const titles = await titleFinder(view)(groups.flatMap(({ threadId }) => threadId ?? []));
  const sums = groups.map((item) => ({ item, ...sum([item]) }));
  sums.sort((a, b) => b.metered + b.estimated - a.metered - a.estimated);
  const most = Math.max(...sums.map(({ metered, estimated }) => metered + estimated));
  const rows = sums.map(({ item, metered, cached, estimated, reported }) => {
    const who = item.agentId ?? item.principalId;
    const title = titles.get(item.threadId ?? "");
    return {
      name: who ? nameOf(view, who) : (title ?? "Private threads"),
      facts: Object.entries({ metered, "of them cached": cached, estimated, reported }).map(
        ([name, amount]) => {
          return amount > 0 && `${compact(amount)} ${name}`;
        },
      ),
      body: metered + estimated > 0 && meter({ metered, estimated }, most),
    };
  });
  return rowList(rows, "");
}
