/** @import { AuditItem } from "byline-api" */
/** @import { View } from "../kit/listing.js" */
import { explain, ignoreProblem } from "../../api/problem.js";
import { sentence } from "../../entries/sentences.js";
import { el, fill } from "../../page/dom.js";
import { form } from "../../page/form.js";
import { localMoment } from "../../page/time.js";
import { among, fieldGroup } from "../kit/forms.js";
import { panel, rowList } from "../kit/listing.js";
import { nameOf, tag } from "../kit/parts.js";
import { ACTIONS, actionLabel } from "./actions.js";
import { explainButton, isWrongPassword } from "./refusal.js";
import { things } from "./things.js";

/** @type {import("../sections.js").Section} */
export const audit = {
  path: "audit",
  title: "Audit log",
  needs: "admin",
  about: "Every write and every refusal. Of what is private it shows only that something happened.",
  async draw(view) {
    const { api, members } = view;
    const threads = api.list("/threads");
    const known = await things(view, threads);
    const names = new Map((await threads).map(({ id, title }) => [id, title]));
    known.forEach(({ id, name }) => names.set(id, name));
    const filters = filterGroup(view, known);
    const results = el("div", { class: "form" });
    const exports = Object.entries({ csv: "CSV", jsonl: "JSON Lines" }).map(([format, name]) => {
      return {
        format,
        link: el("a", { class: "button", download: `audit.${format}` }, `Export ${name}`),
      };
    });
    let latest = {};

    /**
     * @param {Record<string, string | null>} query
     * @param {AuditItem[]} newer
     * @param {string | null} after
     */
    async function show(query, newer = [], after = null) {
      const page = await api.get("/audit", { ...query, limit: "50", after });
      const ids = page.items
        .flatMap(({ authorId, actingFor, resourceId, fact }) => {
          return [authorId, actingFor, resourceId, String(fact?.personId)];
        })
        .flatMap((id) => (id?.startsWith("prn_") ? id : []));
      await Promise.all(ids.map((id) => members.find(id).catch(ignoreProblem)));
      if (query === latest) {
        const items = [...newer, ...page.items];
        const rows = items.map((item) => row(view, names, item));
        const more = page.next && form("Show older", () => show(query, items, page.next));
        fill(results, rowList(rows, "Nothing matches. Widen the filters."), more);
      }
    }

    async function search() {
      const { since, until, ...rest } = filters.read();
      const values = {
        ...rest,
        since: since && new Date(`${since}T00:00`).toISOString(),
        until: until && new Date(`${until}T24:00`).toISOString(),
      };
      const query = Object.fromEntries(Object.entries(values).filter(([, value]) => value));
      latest = query;
      for (const { format, link } of exports) {
        link.href = api.url("/audit/export", { ...query, format }).href;
      }
      await show(query).catch((error) => fill(results, rowList([], explain(error))));
    }

    filters.element.classList.add("filters");
    filters.element.addEventListener("change", search);
    await search();
    return [
      filters.element,
      panel(
        "Newest first",
        exports.map(({ link }) => link),
        results,
      ),
    ];
  },
};

/**
 * @param {View} view
 * @param {{id: string, name: string}[]} known
 */
function filterGroup({ members }, known) {
  /** @type {import("../kit/forms.js").Field[]} */
  const fields = [
    { name: "principalId", label: "Who", choices: among(members.all(), "Anyone") },
    { name: "action", label: "Action", choices: [["", "Any"], ...ACTIONS] },
    { name: "resourceId", label: "On", choices: among(known, "Anything") },
    {
      name: "outcome",
      label: "Outcome",
      choices: [
        ["", "Any"],
        ["allowed", "Allowed"],
        ["refused", "Refused"],
      ],
    },
    { name: "since", label: "From", type: "date" },
    { name: "until", label: "To", type: "date" },
  ];
  return fieldGroup(fields.map((field) => ({ ...field, optional: true, half: true })));
}

/**
 * @param {View} view
 * @param {Map<string, string>} names
 * @param {AuditItem} item
 */
function row(view, names, item) {
  const { authorId, actingFor, resourceId: id, policy, count, fact } = item;
  const by = nameOf(view, authorId) + (actingFor ? ` for ${nameOf(view, actingFor)}` : "");
  const known = id && (names.get(id) ?? view.threads.get(id)?.title ?? view.members.get(id)?.name);
  const target = known ?? (fact ? String(fact.name ?? "") : id);
  const time = el("time", { class: "hint", datetime: item.ts }, localMoment(item.ts));
  const badges = [policy && tag("refused", "bad"), count > 1 && tag(`${count} times`)];
  if (isWrongPassword(item)) {
    const account = target ?? "a name that nobody has";
    return {
      name: "Wrong password",
      badges,
      facts: [`Someone gave it for ${account}`],
      actions: [time, explainButton(item, { who: "Not known", target: account })],
    };
  }
  // A few actions cover all that happens to a connector or a rule, so their names say too little.
  const said =
    fact && /^signal\.(connector\.|rule\.(tool_called|bound))/.test(fact.type)
      ? [`${nameOf(view, authorId)} `, ...sentence(view, { payload: fact })]
      : [item.kind];
  const summary = el("summary", {}, ...said);
  return {
    name: actionLabel(item.action),
    badges,
    facts: [`${by}, by ${item.via.kind}`, target, policy && `Policy: ${policy}`],
    actions: [
      time,
      !!policy && explainButton(item, { who: by, target: target ?? "The workspace" }),
    ],
    body: fact && el("details", {}, summary, el("pre", {}, JSON.stringify(fact, null, 2))),
  };
}
