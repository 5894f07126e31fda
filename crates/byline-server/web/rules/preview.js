/** @import { Foreseen } from "byline-api" */
/** @import { Api } from "../api/client.js" */
/** @import { Values } from "../settings/kit/forms.js" */
import { parseTypedJson } from "../api/json.js";
import { el } from "../page/dom.js";
import { paths } from "../page/router.js";
import { localMoment } from "../page/time.js";
import { rowList } from "../settings/kit/listing.js";
import { DAY, tag } from "../settings/kit/parts.js";
import { ruleReview } from "./review.js";

/**
 * @param {Api} api
 * @param {string} source
 * @returns {import("../settings/kit/forms.js").Form}
 */
export function previewForm(api, source) {
  const given = { type: "code", when: (/** @type {Values} */ { days }) => !days };
  return {
    action: "Show what would fire",
    about: "Nothing is written, and nobody is told.",
    fields: [
      {
        name: "days",
        label: "Try it on",
        value: /\b(webhook|manual)"?\s*[=:]\s*true/.test(source) ? "" : "7",
        optional: true,
        choices: [
          ["7", "The last 7 days"],
          ["30", "The last 30 days"],
          ["", "A webhook's body, or inputs"],
        ],
      },
      { ...given, name: "payload", label: "Body or inputs, as JSON", value: "{}" },
      { ...given, name: "headers", label: "Headers, as JSON", value: "{}", type: "text" },
    ],
    async submit({ days, payload, headers }) {
      const against = days
        ? { since: new Date(Date.now() - days * DAY) }
        : {
            payload: parseTypedJson(payload, "the body"),
            headers: parseTypedJson(headers, "the list of headers"),
          };
      const preview = await api.postWithoutRetry("/rule-drafts/preview", { source, ...against });
      const { fired, failing, dropped, complete, items, warnings } = preview;
      const cut = complete ? "" : " It ran out of time before the end.";
      const isPartial = items.length < fired + dropped;
      const least = isPartial ? "at least " : "";
      const fails = failing > 0 ? `, of which ${least}${failing} would fail` : "";
      return el(
        "div",
        { class: "stacked foreseen" },
        el(
          "p",
          { role: "status" },
          `Would fire: ${fired}${fails}. Would be dropped: ${dropped}.${cut}`,
        ),
        warnings[0] && ruleReview({ warnings }),
        isPartial && el("p", { class: "hint" }, `Only ${items.length} of them are listed.`),
        rowList(items.map(row), "Nothing would have set it off."),
      );
    },
  };
}

/** @param {Foreseen} foreseen */
function row({ ts, threadId, entryId, dropped, fails, detail, steps }) {
  const lines = steps.map((step) => {
    const { do: verb, ...fields } = /** @type {Record<string, unknown>} */ (step);
    const given = Object.entries(fields).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
    return [verb, ...given].join("\n  ");
  });
  return {
    name: localMoment(ts),
    href: threadId && entryId ? paths.entry(threadId, entryId) : undefined,
    badges: [dropped && tag(dropped.replace("_", " "), "bad"), fails && tag("would fail", "bad")],
    facts: [detail],
    body: lines[0] && el("pre", {}, lines.join("\n")),
  };
}
