/** @import { Rule } from "byline-api" */
import { holds } from "../members/roles.js";
import { el } from "../page/dom.js";
import { paths } from "../page/router.js";
import { listing, panel, rowList } from "../settings/kit/listing.js";
import { tag } from "../settings/kit/parts.js";
import { TRIGGERS, changesFailedRuns, failedRunsLink, rulePage } from "./frame.js";
import { examples } from "./review.js";

/** @type {import("../workspace/routes.js").Open} */
export async function open(workspace, lifetime) {
  const { api, role } = workspace;
  const next = holds(role.value, "admin") ? "Write one" : "Propose one";
  const installed = await listing(
    { ...workspace, lifetime },
    {
      title: "Installed",
      load: () => api.list("/rules"),
      changes: (entry) =>
        changesFailedRuns(entry) ||
        /^signal\.(rule\.(installed|changed)|member\.removed)$/.test(entry.payload.type),
      empty: `No rules yet. ${next}, start from an example, or ask a bot to draft one.`,
      row: (/** @type {Rule} */ rule) => ({
        name: rule.name,
        href: paths.rule(rule.name),
        badges: [
          tag(TRIGGERS[rule.trigger] ?? rule.trigger),
          rule.paused && tag("paused", "bad"),
          rule.drift[0] && tag("drift", "bad"),
          failedRunsLink(rule, "badge"),
        ],
        facts: [rule.description],
      }),
    },
  );
  const offered = (await examples(api)).map(({ name, source }) => ({
    name,
    href: `${paths.ruleDraft}?example=${name}`,
    facts: [/^description = "(.*)"$/m.exec(source)?.[1]],
  }));
  const about = "A rule acts under its own name, and may do only what its text allows.";
  const body = el(
    "div",
    {},
    el("p", { class: "about" }, about),
    installed,
    panel("Examples", [], rowList(offered, "")),
  );
  const write = el("a", { class: "button primary", href: paths.ruleDraft }, "New rule");
  return rulePage("Rules", null, write, body);
}
