/** @import { Entry, Rule } from "byline-api" */
/** @import { Form } from "../settings/kit/forms.js" */
/** @import { View } from "../settings/kit/listing.js" */
import { follow } from "../api/follow.js";
import { isSameSet, withTicks } from "../diff/sets.js";
import { codeBlock } from "../markdown/highlight.js";
import { holds } from "../members/roles.js";
import { button } from "../page/controls.js";
import { copyable } from "../page/copyable.js";
import { attempt } from "../page/dialog.js";
import { el, fill } from "../page/dom.js";
import { lostSecret } from "../page/lost-secret.js";
import { navigate, paths } from "../page/router.js";
import { localMoment } from "../page/time.js";
import { among, openForm } from "../settings/kit/forms.js";
import { panel } from "../settings/kit/listing.js";
import { tag } from "../settings/kit/parts.js";
import { threadChoices } from "../settings/people/keys.js";
import { bindingList } from "./bindings.js";
import { TRIGGERS, changesFailedRuns, failedRunsLink, labelOf, rulePage } from "./frame.js";
import { history } from "./history.js";
import { newSecrets, ruleReview } from "./review.js";

const BOUND =
  "Each name keeps the meaning that it had when the rule was installed, whatever is renamed or " +
  "made since.";
const UNBOUND = " Install the rule again to bind one that is unbound.";

const PROOFS = [
  ["Sign it with the secret as GitHub does, in ", "X-Hub-Signature-256"],
  ["Sign it as Standard Webhooks does, in ", "webhook-signature"],
  ["Send the secret itself, as ", "Authorization: Bearer SECRET"],
];

/** The entries after which a thing that a rule names may have another name, or be there at last. */
const RENAMINGS = /^signal\.((thread|artifact)\.(created|changed)|group\.)/;

/** @type {import("../workspace/routes.js").Open} */
export async function open(workspace, lifetime, name) {
  const { api, stream, role } = workspace;
  const view = { ...workspace, lifetime };
  const first = await api.get(`/rules/${name}`);
  const { id } = first;
  const path = /** @type {const} */ (`/rules/${id}`);
  /** @param {Entry} entry */
  const isAbout = (entry) => {
    const { resourceId, payload } = entry;
    const isByName = changesFailedRuns(entry) || payload.type === "signal.rule.bound";
    return (
      resourceId === id ||
      (isByName && payload.name === first.name) ||
      (first.bindings.length > 0 && RENAMINGS.test(payload.type))
    );
  };
  const live = await follow(stream, lifetime, isAbout, () => api.get(path));
  const manages = holds(role.value, "admin");
  const isStored = live.value.origin === "stored";
  const past = manages ? await history(view, live.value) : [];
  let secret = newSecrets.get(id);
  newSecrets.delete(id);

  /** @type {(label: string, form: (view: View, rule: Rule) => Form | Promise<Form>) => HTMLElement} */
  const opener = (label, form) => {
    const title = `${label}: ${live.value.name}`;
    return button("button small", () => openForm(title, () => form(view, live.value)), label);
  };
  const pause = button("button small", () => {
    const verb = live.value.paused ? "resume" : "pause";
    return attempt("Nothing was changed", () => api.post(`${path}/${verb}`, {}));
  });
  const [run, remove] = [opener("Run", runForm), opener("Remove", removalForm)];
  const narrow = opener("Change grant", grantForm);
  const renew = opener("New secret", () => ({
    action: "Replace the secret",
    about: "Deliveries that use the old one are refused from now on.",
    async submit() {
      const rule = await api.post(`${path}/secret`, {});
      secret = rule.webhookSecret;
      live.set(rule);
      return secret
        ? null
        : lostSecret("new secret", "The old one is refused, so replace it again.");
    },
  }));

  const body = el("div");
  live.watch((rule) => {
    const { trigger, paused, drift, webhookUrl, bindings } = rule;
    const focused = /** @type {HTMLElement | null} */ (body.querySelector(":focus"));
    pause.textContent = paused ? "Resume" : "Pause";
    run.hidden = paused || !(trigger === "manual" || (trigger === "schedule" && manages));
    const facts = [
      TRIGGERS[trigger],
      isStored ? `Version ${rule.version}` : "One of the operator's files",
      rule.nextRunAt && `Next run ${localMoment(rule.nextRunAt)}`,
    ];
    const summary = el(
      "div",
      { class: "panel-head" },
      el(
        "div",
        {},
        el("p", { dir: "auto" }, rule.description),
        el("p", { class: "hint" }, facts.filter(Boolean).join(" · ")),
      ),
      el(
        "div",
        { class: "actions" },
        failedRunsLink(rule, "button small"),
        run,
        manages && pause,
        manages && isStored && remove,
      ),
    );
    const grant = card(
      ruleReview({ ...rule, bindings: [] }),
      drift[0] && warning("Drift: an admin has withheld what is struck out, so it is refused."),
      el(
        "div",
        { class: "actions" },
        ...rule.actions.map((action) => tag(labelOf(action))),
        ...drift.map((action) => el("s", {}, tag(labelOf(action), "bad"))),
      ),
    );
    const hook =
      webhookUrl &&
      card(
        copyable(webhookUrl, "Post here, and prove each delivery in any one of these ways."),
        el("div", { class: "rule-review" }, el("ul", {}, ...PROOFS.map(proofRow))),
        secret
          ? copyable(secret, "This is the secret. It is not shown again.")
          : manages && el("p", { class: "hint" }, "If you do not have its secret, make a new one."),
      );
    fill(
      body,
      summary,
      paused && warning("Paused. Nothing sets it off, and its runs wait where they are."),
      hook && panel("Webhook", [manages && renew], hook),
      panel("Grant", [manages && isStored && narrow], grant),
      bindings[0] &&
        panel(
          "Names",
          [],
          card(
            el("div", { class: "rule-review" }, bindingList(bindings)),
            el("p", { class: "hint" }, BOUND, bindings.some((binding) => !binding.id) && UNBOUND),
          ),
        ),
      ...past,
      panel("Source", [], codeBlock(rule.source, "toml")),
    );
    focused?.focus();
  }, lifetime);

  const href = `${paths.rule(live.value.name)}/edit`;
  const edit = isStored && el("a", { class: "button primary", href }, "Edit");
  return rulePage(live.value.name, [paths.rules, "Rules"], edit, body);
}

/** @param {import("../page/dom.js").Child[]} content */
function card(...content) {
  return el("div", { class: "card padded" }, ...content);
}

/** @param {string[]} proof */
function proofRow([way, header]) {
  return el("li", {}, way, el("code", {}, header));
}

/** @param {string} text */
function warning(text) {
  return el("p", { class: "verdict warning" }, text);
}

/** @type {(view: View, rule: Rule) => Promise<Form>} */
async function runForm(view, { id, inputs }) {
  const { api } = view;
  const choices = await threadChoices(view, "None");
  return {
    action: "Run now",
    about: "It runs with its own grant, and none of your rights.",
    fields: [
      ...inputs.map((label, index) => ({ name: `${index}`, label })),
      { name: "threadId", label: "From the thread", choices, optional: true },
    ],
    async submit(values) {
      const given = Object.fromEntries(inputs.map((name, index) => [name, values[index]]));
      const run = await api.post(`/rules/${id}/runs`, { inputs: given, threadId: values.threadId });
      navigate(paths.ruleRun(run.id));
    },
  };
}

/** @type {(view: View, rule: Rule) => Form} */
function grantForm({ api }, { id, actions, drift }) {
  const choices = among([...actions, ...drift].map((id) => ({ id, name: labelOf(id) })));
  return {
    action: "Save",
    about: "A change binds the rule's next write. To allow more than this, edit the rule.",
    fields: [{ name: "actions", label: "Granted", type: "several", choices, value: actions }],
    async submit({ actions: ticked }) {
      const now = await api.get(`/rules/${id}`);
      const allowed = [...now.actions, ...now.drift];
      const merged = withTicks(now.actions, { opened: actions, ticked });
      const granted = merged.filter((action) => allowed.includes(action));
      if (!isSameSet(granted, now.actions)) {
        await api.patch(`/rules/${id}/grant`, { actions: granted });
      }
      const outcome =
        "Someone else changed this grant meanwhile. Their changes and yours are both kept, so it " +
        `now has: ${granted.map(labelOf).join(", ") || "nothing"}.`;
      return isSameSet(granted, ticked) ? null : warning(outcome);
    },
  };
}

/** @type {(view: View, rule: Rule) => Promise<Form>} */
async function removalForm({ api }, { id }) {
  const proposals = await api.list("/proposals", { status: "pending" });
  const { length } = proposals.filter(({ authorId }) => authorId === id);
  const pending = length === 1 ? "1 pending proposal is" : `${length} pending proposals are`;
  const consequences = [
    "Its unfinished runs are cancelled, and it loses its access to private things.",
    length > 0
      ? `Its ${pending} withdrawn, with any that are private from you.`
      : "It has no pending proposals that you can see. Any private ones are withdrawn.",
    "Its messages, and the edits that it has made, stay.",
  ];
  return {
    action: "Remove rule",
    about: consequences.join(" "),
    danger: true,
    submit: () => api.delete(`/rules/${id}`).then(() => navigate(paths.rules)),
  };
}
