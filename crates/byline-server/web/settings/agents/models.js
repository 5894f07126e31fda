/** @import { Model, ModelTest } from "byline-api" */
/** @import { Api } from "../../api/client.js" */
/** @import { Form, Values } from "../kit/forms.js" */
import { explain } from "../../api/problem.js";
import { button } from "../../page/controls.js";
import { el, fill } from "../../page/dom.js";
import { emptied } from "../kit/changes.js";
import { listing, removal } from "../kit/listing.js";
import { tag } from "../kit/parts.js";
import { secretToSend } from "../kit/saved-secret.js";

/** @type {Record<string, string>} */
const FAULTS = {
  address: "Check the address.",
  key: "Check the API key.",
  model: "Check the model ID.",
  server: "The model's server failed.",
};

/** @type {import("../sections.js").Section} */
export const models = {
  path: "models",
  title: "Models",
  needs: "admin",
  about: "Hosted bots answer with these. A model's key goes to its server and nowhere else.",
  async draw(view) {
    const { api } = view;
    const manages = view.role.value === "owner";
    const list = await listing(view, {
      title: "All models",
      load: () => api.list("/models"),
      empty: `No models yet. ${manages ? "Add one" : "Ask an owner for one"}, then make a hosted bot.`,
      actions: [manages && ["Add model", () => modelForm(api)]],
      row(/** @type {Model} */ model) {
        const { name, lastTest } = model;
        const verdict = testVerdict(model);
        const test = button("button small", () => testModel(api, name, verdict), "Test");
        test.setAttribute("aria-label", `Test: ${name}`);
        return {
          name,
          badges: [tag(model.api), !model.hasKey && tag("no key"), !lastTest && tag("not tested")],
          facts: [model.model, model.baseUrl],
          body: verdict,
          actions: [
            manages && test,
            manages && ["Edit", () => modelForm(api, model)],
            manages && removal(view, "Remove", pathOf(name), "The model and its key are erased."),
          ],
        };
      },
    });
    return [list];
  },
};

/** @param {string} name */
function pathOf(name) {
  return /** @type {const} */ (`/models/${encodeURIComponent(name)}`);
}

/**
 * Where the outcome of a test is told. It starts with that of the model's last one.
 * @param {Model} [model]
 */
export function testVerdict(model) {
  const verdict = el("p", { class: "verdict", role: "status" });
  if (model?.lastTest) {
    showOutcome(verdict, model.lastTest);
  }
  return verdict;
}

/**
 * @param {HTMLElement} verdict
 * @param {ModelTest} outcome
 */
function showOutcome(verdict, { ok, fault, detail }) {
  const headline = ok ? "It works." : (FAULTS[fault ?? ""] ?? "The test did not run.");
  verdict.dataset.tone = ok ? "good" : "bad";
  fill(verdict, el("strong", {}, headline), " ", explain(detail));
}

/**
 * Sends a model one short request, and says in `verdict` what came of it.
 * @param {Api} api
 * @param {string} name
 * @param {HTMLElement} verdict
 * @returns {Promise<boolean>}
 */
export async function testModel(api, name, verdict) {
  verdict.dataset.tone = "";
  fill(verdict, "Testing…");
  const outcome = await api
    .postWithoutRetry(`${pathOf(name)}/test`, {})
    .catch((error) => ({ ok: false, fault: null, detail: explain(error) }));
  showOutcome(verdict, outcome);
  return outcome.ok;
}

/**
 * @param {Api} api
 * @param {Model} [model] The one to edit.
 * @returns {Form}
 */
export function modelForm(api, model) {
  const extra = { optional: true, when: (/** @type {Values} */ v) => v.more };
  const price = { ...extra, type: "decimal", half: true, hint: "For a million tokens." };
  return {
    action: model ? "Save" : "Add",
    values: model,
    reread: model && (async () => (await api.list("/models")).find(({ id }) => id === model.id)),
    fields: [
      !model && { name: "name", label: "Name", example: "main", half: true },
      {
        name: "api",
        label: "API",
        half: !model,
        choices: [
          ["openai", "OpenAI-compatible"],
          ["anthropic", "Anthropic"],
        ],
      },
      { name: "baseUrl", label: "Address", type: "url", example: "http://127.0.0.1:11434/v1" },
      { name: "model", label: "Model ID", hint: "What its server calls it.", half: true },
      {
        name: "apiKey",
        label: "API key",
        type: "password",
        optional: true,
        half: true,
        hint: model?.hasKey ? "Empty keeps the saved key." : "A local server may need none.",
        // A key must not go to an address that someone else has put in meanwhile.
        sentWith: "baseUrl",
      },
      model?.hasKey === true && { name: "forget", label: "Remove the key", type: "checkbox" },
      { name: "more", label: "Set prices and context size", type: "checkbox" },
      { ...price, name: "inputPrice", label: "Input price" },
      { ...price, name: "outputPrice", label: "Output price" },
      {
        ...extra,
        type: "integer",
        name: "contextTokens",
        label: "Context size in tokens",
        example: "32000",
        // A model always has one, so emptying it could only seem to be saved.
        optional: !model,
      },
    ],
    submit(values, { forget, apiKey: typed, ...changed }, latest) {
      if (!model) {
        return api.post("/models", { ...values, more: undefined });
      }
      const savedFor = latest.hasKey && latest.baseUrl;
      return api.patch(pathOf(model.name), {
        ...changed,
        more: undefined,
        apiKey: secretToSend({ noun: "key", typed, forget, savedFor, address: changed.baseUrl }),
        clear: emptied(changed, "inputPrice", "outputPrice"),
      });
    },
  };
}
