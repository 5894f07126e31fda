/** @import { Task } from "../documents/editor.js" */
import { changesView } from "../diff/view.js";
import { holds } from "../members/roles.js";
import { button } from "../page/controls.js";
import { el, words } from "../page/dom.js";
import { pageHeader, sheet } from "../page/frame.js";
import { Live } from "../page/live.js";
import { paths } from "../page/router.js";
import { openForm } from "../settings/kit/forms.js";
import { RuleEditor } from "./editor.js";
import { previewForm } from "./preview.js";
import { checkRule, confirmInstall, examples, installRule, refuseUnfit } from "./review.js";
import { baseOf, staleRule } from "./versions.js";

const BLANK = `name = "my-rule"

[when]
on = "chat"
if = 'entry.payload.text.contains("outage")'

[[steps]]
do = "notice"
text = "Logged for {{ author.name }}."
`;

/** @type {import("../workspace/routes.js").Open} */
export async function open(workspace, lifetime, path) {
  const { api, role } = workspace;
  const wanted = new URLSearchParams(location.search).get("example");
  const rule = path ? await api.get(`/rules/${path}`) : undefined;
  const start = rule ?? (await examples(api)).find(({ name }) => name === wanted);
  const back = rule ? paths.rule(rule.name) : paths.rules;
  const installs = holds(role.value, "admin");
  const replay = () => openForm("Dry run", () => previewForm(api, String(editor.edit().content)));

  /** @type {Task} */
  const task = {
    name: `rule:${rule?.id ?? start?.name ?? "new"}`,
    lifetime,
    kind: "rule",
    content: start?.source ?? BLANK,
    base: { ruleVersion: rule?.version ?? 0 },
    action: installs ? "Install…" : "Propose",
    exit: back,
    alternative: installs && button("button", replay, "Dry run"),
    async save({ content, ruleVersion = 0 }) {
      const source = String(content);
      const check = await checkRule(api, source);
      const base = await baseOf(api, check, rule, ruleVersion);
      const changes = base.source === undefined ? undefined : changesView(base.source, source);
      if (!installs) {
        refuseUnfit(check, Boolean(changes));
        // A proposal counts as made from the version that is installed when it arrives.
        if (!base.isLatest) {
          throw staleRule();
        }
        const { id } = await api.post("/proposals", { kind: "rule", name: check.name, content });
        task.exit = paths.proposal(id);
      } else if (await confirmInstall(check, source, changes)) {
        task.exit = paths.rule(await installRule(api, source, ruleVersion));
      } else {
        throw new Error("nothing was installed");
      }
    },
  };
  const editor = new RuleEditor(workspace, task, rule);
  const title = rule ? `Edit ${rule.name}` : "New rule";
  const parent = el("a", { href: paths.rules }, "Rules");
  const element = sheet([pageHeader({ title: words(title), parent, back })], editor.element);
  return { title: new Live(title), element };
}
