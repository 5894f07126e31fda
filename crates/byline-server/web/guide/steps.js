/** @import { Model } from "byline-api" */
/** @import { Child } from "../page/dom.js" */
/** @import { View } from "../settings/kit/listing.js" */
import { button } from "../page/controls.js";
import { el, fill } from "../page/dom.js";
import { paths } from "../page/router.js";
import { checkRule, confirmInstall, examples, installRule } from "../rules/review.js";
import { byName } from "../settings/agents/bot-form.js";
import { serveCommands } from "../settings/agents/bots.js";
import { modelForm, testModel, testVerdict } from "../settings/agents/models.js";
import { formOf } from "../settings/kit/forms.js";
import { present } from "../settings/kit/parts.js";
import { inviteForm } from "../settings/people/invites.js";

/**
 * @typedef {object} Step
 * @property {string} title
 * @property {string} about
 * @property {(view: View) => Promise<string>} result What has been done. Empty if nothing has.
 * @property {(view: View, next: () => void) => Promise<Child[]>} draw
 */

/** @type {Step[]} */
export const STEPS = [
  {
    title: "Add a model",
    about: "A hosted bot answers with it. Choose a provider, or give a server's address.",
    result: async (view) => names(await usableModels(view)),
    draw: modelStep,
  },
  {
    title: "Make a bot",
    about: "Mention it in any thread, and it answers there under its own name.",
    result: async ({ api }) => names(await api.list("/bots")),
    draw: botStep,
  },
  {
    title: "Invite someone",
    about: "A link lets one person join, once.",
    async result(view) {
      const { api, me } = view;
      const joined = present(view).filter(({ kind, id }) => kind === "person" && id !== me.id);
      return names(joined) || ((await api.list("/invites"))[0] ? "An invite is waiting" : "");
    },
    async draw(view, next) {
      const form = formOf(inviteForm(view), (link) =>
        conclude(form, next, /** @type {Node} */ (link)),
      );
      return [skippable(form, "Skip", next)];
    },
  },
  {
    title: "Install an example rule",
    about: "A rule acts under its own name. You see what it may do before it is installed.",
    async result({ api }) {
      // The operator's rules are there before anyone has done anything.
      return names((await api.list("/rules")).filter(({ origin }) => origin === "stored"));
    },
    draw: ruleStep,
  },
];

/** @param {{name: string}[]} items */
function names(items) {
  return items.map(({ name }) => name).join(", ");
}

/** @param {View} view */
async function usableModels({ api }) {
  return (await api.list("/models")).filter(({ lastTest }) => lastTest?.ok !== false);
}

/**
 * @param {HTMLElement} form
 * @param {string} label
 * @param {() => void} next
 */
function skippable(form, label, next) {
  form.append(el("div", { class: "actions" }, form.lastChild, button("button", next, label)));
  return form;
}

/**
 * Puts what came of a form in its place.
 * @param {HTMLElement} form
 * @param {() => void} next
 * @param {Child[]} outcome
 */
function conclude(form, next, ...outcome) {
  const onward = button("button primary", next, "Continue");
  fill(form, ...outcome, el("div", { class: "actions" }, onward));
  onward.focus();
}

/** @type {Step["draw"]} */
async function modelStep({ api }, next) {
  const holder = el("div");
  const [first] = await api.list("/models");
  const verdict = testVerdict(first);

  /**
   * A model that fails its test is already saved, so the form goes on as its editor.
   * @param {Model} [saved]
   */
  async function edit(saved) {
    const action = saved ? "Save and test" : "Add and test";
    const spec = { ...(await modelForm(api, saved)), action };
    const form = formOf(spec, async (answer) => {
      const model = /** @type {Model} */ (answer);
      if (await testModel(api, model.name, verdict)) {
        conclude(form, next);
      } else {
        (await edit(model)).querySelector("input")?.focus();
      }
    });
    fill(holder, skippable(form, "Skip, and use a local agent", next));
    return form;
  }

  await edit(first);
  return [verdict, holder];
}

/** @type {Step["draw"]} */
async function botStep(view, next) {
  const { api } = view;
  const models = byName(await usableModels(view));
  const form = formOf({
    action: "Create bot",
    fields: [
      { name: "name", label: "Name", value: "assistant", half: true },
      {
        name: "model",
        label: "Answers with",
        choices: [...models, ["", "An agent on my machine"]],
        optional: true,
        half: true,
      },
      {
        name: "instructions",
        label: "Instructions",
        type: "lines",
        example: "Answer briefly, and say where each fact comes from.",
        optional: true,
        when: ({ model }) => model,
      },
    ],
    async submit(values) {
      const { name, model } = await api.post("/bots", values);
      if (model) {
        conclude(form, next, `It is ready. Write @${name} in a thread to ask it something.`);
      } else {
        const advice = `Run these where your agent is. @${name} answers while they run.`;
        conclude(form, next, advice, serveCommands(name));
      }
    },
  });
  return [skippable(form, "Skip", next)];
}

/** @type {Step["draw"]} */
async function ruleStep({ api }, next) {
  const offered = await examples(api);
  const form = formOf({
    action: "Review and install",
    fields: [{ name: "name", label: "Example", choices: byName(offered) }],
    async submit({ name }) {
      const source = offered.find((example) => example.name === name)?.source ?? "";
      if (await confirmInstall(await checkRule(api, source), source)) {
        const href = paths.rule(await installRule(api, source));
        conclude(form, next, el("p", {}, el("a", { href }, name), " is installed."));
      }
    },
  });
  return [skippable(form, "Skip", next)];
}
