/** @import { Model, ModelTest } from "byline-api" */
/** @import { Api } from "../../api/client.js" */
/** @import { Field, Form, Values } from "../kit/forms.js" */
import { explain } from "../../api/problem.js";
import { button } from "../../page/controls.js";
import { el, fill } from "../../page/dom.js";
import { emptied } from "../kit/changes.js";
import { among } from "../kit/forms.js";
import { listing, removal } from "../kit/listing.js";
import { tag } from "../kit/parts.js";
import { secretToSend } from "../kit/saved-secret.js";

/** @type {Record<string, string>} */
const FAULTS = {
  address: "Check the address.",
  api: "Set its API format to OpenAI Responses.",
  key: "Check the API key.",
  model: "Check the model ID.",
  server: "The model's server failed.",
};

const FORMATS = {
  openai: "OpenAI-compatible",
  "openai-responses": "OpenAI Responses",
  anthropic: "Anthropic",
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
          facts: [model.model, model.baseUrl, windowText(model)],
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

/** @param {Model} model */
function windowText({ contextTokens, servedTokens, chosen }) {
  const size = `Window of ${contextTokens.toLocaleString()} tokens`;
  if (servedTokens === contextTokens) {
    return `${size}, as its server says`;
  }
  if (servedTokens) {
    return `${size}, of its server's ${servedTokens.toLocaleString()}`;
  }
  return chosen.includes("contextTokens") ? size : `${size}, assumed`;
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
function showOutcome(verdict, { ok, fault, detail, lacks = [] }) {
  const isLimited = lacks.length > 0;
  const success = isLimited ? "It works, with limits." : "It works.";
  const headline = ok ? success : (FAULTS[fault ?? ""] ?? "The test did not run.");
  verdict.dataset.tone = ok ? (isLimited ? "caution" : "good") : "bad";
  fill(verdict, el("strong", {}, headline), " ", explain(detail));
}

/**
 * Has a model call a tool and read an image, and says in `verdict` what came of it.
 * @param {Api} api
 * @param {string} name
 * @param {HTMLElement} verdict
 * @returns {Promise<boolean>}
 */
export async function testModel(api, name, verdict) {
  verdict.dataset.tone = "";
  fill(verdict, "Testing… This can take up to a minute.");
  verdict.scrollIntoView({ block: "nearest" });
  const outcome = await api
    .postAndWait(`${pathOf(name)}/test`)
    .catch((error) => ({ ok: false, fault: null, lacks: [], detail: explain(error) }));
  showOutcome(verdict, outcome);
  return outcome.ok;
}

/**
 * What was learned is left out, so that it is never saved as the owner's choice.
 * @param {Model} model
 * @returns {Values}
 */
function valuesOf(model) {
  const { chosen, contextTokens, images } = model;
  return {
    ...model,
    contextTokens: chosen.includes("contextTokens") ? contextTokens : undefined,
    // To a form, `false` is the same as empty.
    images: chosen.includes("images") ? String(images) : undefined,
  };
}

/**
 * @param {Values} values
 * @returns {Values}
 */
function settingsOf(values) {
  return { ...values, more: undefined, images: values.images && values.images === "true" };
}

/**
 * @param {Model} [model]
 * @returns {Field[]}
 */
function rareFields(model) {
  const rare = { optional: true, half: true, when: (/** @type {Values} */ { more }) => more };
  const number = { ...rare, type: "integer", example: "The default" };
  const price = { ...rare, type: "decimal", hint: "For a million tokens." };
  const cachePrice = { ...rare, type: "decimal", example: "The input price" };
  return [
    { ...price, name: "inputPrice", label: "Input price" },
    { ...price, name: "outputPrice", label: "Output price" },
    { ...cachePrice, name: "cachedInputPrice", label: "Cached input price" },
    { ...cachePrice, name: "cacheWritePrice", label: "Cache write price" },
    {
      ...number,
      name: "contextTokens",
      label: "Context window",
      example: model?.servedTokens ? `Its server's ${model.servedTokens}` : "What its server says",
      hint: "In tokens, up to its server's.",
    },
    { ...number, name: "maxOutputTokens", label: "Output cap", hint: "In tokens, for one answer." },
    {
      ...rare,
      name: "reasoningEffort",
      label: "Reasoning effort",
      example: "The default",
      hint: "Its own word, such as low or high.",
    },
    {
      ...number,
      name: "silenceSeconds",
      label: "Silence time-out",
      hint: "In seconds, up to 600.",
    },
    {
      ...rare,
      name: "images",
      label: "Images",
      choices: [
        ["", "As its test finds"],
        ["true", "Always send"],
        ["false", "Never send"],
      ],
    },
  ];
}

/**
 * @param {Api} api
 * @param {Model} [model] The one to edit.
 * @returns {Promise<Form>}
 */
export async function modelForm(api, model) {
  const { items: providers } = await api.get("/providers");
  const rare = rareFields(model);

  /** @param {unknown} provider */
  function addressOf(provider) {
    const known = providers.find(({ name }) => name === provider);
    return known && { api: known.api, baseUrl: known.baseUrl };
  }

  async function reread() {
    const latest = (await api.list("/models")).find(({ id }) => id === model?.id);
    return latest && valuesOf(latest);
  }

  return {
    action: model ? "Save" : "Add",
    values: model && valuesOf(model),
    reread: model && reread,
    fields: [
      !model && { name: "name", label: "Name", example: "main" },
      {
        name: "provider",
        label: "Provider",
        optional: true,
        half: true,
        choices: among(
          providers.map(({ name, title }) => ({ id: name, title })),
          "Any, by its address",
        ),
        fills: addressOf,
      },
      { name: "api", label: "API format", half: true, choices: Object.entries(FORMATS) },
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
      { name: "more", label: "Prices, limits and images", type: "checkbox" },
      ...rare,
    ],
    submit(values, { forget, apiKey: typed, ...changed }, latest) {
      if (!model) {
        return api.post("/models", settingsOf(values));
      }
      const savedFor = latest.hasKey && latest.baseUrl;
      return api.patch(pathOf(model.name), {
        // A provider that is sent alone brings its own address and format.
        ...(changed.provider && { api: latest.api, baseUrl: latest.baseUrl }),
        ...settingsOf(changed),
        apiKey: secretToSend({ noun: "key", typed, forget, savedFor, address: changed.baseUrl }),
        clear: emptied(changed, "provider", ...rare.map(({ name }) => name)),
      });
    },
  };
}
