/** @import { Bot } from "byline-api" */
/** @import { Choices, Form, Values } from "../kit/forms.js" */
/** @import { View } from "../kit/listing.js" */
import { holds } from "../../members/roles.js";
import { among } from "../kit/forms.js";
import { threadChoices } from "../people/keys.js";

/** @type {Record<string, string>} */
export const TRIGGERS = {
  mention: "When mentioned",
  follow: "Follow-ups too",
  always: "Every message",
  ambient: "When it can help",
};

/** @type {Record<string, string>} */
export const POLICIES = {
  propose: "Proposes changes",
  direct: "Edits directly",
  none: "Only reads",
};

/**
 * @param {{name: string}[]} items
 * @returns {Choices}
 */
export function byName(items) {
  return items.map(({ name }) => [name, name]);
}

/**
 * The documents that a bot has pinned, even if they are archived, and then those that it could have.
 * @param {View} view
 * @param {string[]} ids
 */
export async function pinnable({ api }, ids) {
  const [current, archived] = await Promise.all([
    api.list("/artifacts"),
    ids.length > 0 ? api.list("/artifacts", { archived: "true" }) : [],
  ]);
  return {
    pinned: [...current, ...archived].filter(({ id }) => ids.includes(id)),
    others: current.filter(({ id }) => !ids.includes(id)),
  };
}

/** @param {Bot} [bot] Without one, it is yet to be chosen whether it is hosted. */
function connectorsHint(bot) {
  const hosted = "A hosted bot has their tools, for any member who asks it.";
  const outside = "When an outside bot asks a hosted one, that may use only these for it.";
  if (!bot) {
    return `${hosted} ${outside}`;
  }
  return bot.model ? hosted : outside;
}

/**
 * @param {View} view
 * @param {Bot} [bot] The one to edit.
 * @returns {Promise<Form>}
 */
export async function botForm(view, bot) {
  const { api, role } = view;
  const isAdmin = holds(role.value, "admin");
  const mayHost = isAdmin && !bot?.keeperId;
  const connectors = isAdmin ? byName(await api.list("/connectors")) : [];
  const models = mayHost ? byName(await api.list("/models")) : [];
  // A hosted bot's answer is its message, so it has no tool for posting.
  const tools = byName((await api.get("/tools")).items).filter(([name]) => {
    return !bot?.model || name !== "post_message";
  });
  const triggers = Object.entries(TRIGGERS).filter(([name]) => models[0] || name !== "ambient");
  const threads = await threadChoices(view);
  const offer = models[0] && (await pinnable(view, bot?.artifactIds ?? []));
  const documents = offer ? among([...offer.pinned, ...offer.others]) : [];
  return {
    action: bot ? "Save" : "Create bot",
    about: !bot && !models[0] && "This is an outside bot: you run it, and it acts as itself.",
    values: bot,
    reread: bot && (() => api.get(`/bots/${bot.id}`)),
    fields: [
      !bot && { name: "name", label: "Name", example: "scribe", half: models.length > 0 },
      models.length > 0 && {
        name: "model",
        label: "Model",
        choices: bot ? models : [...models, ["", "None: an outside bot"]],
        optional: true,
        half: !bot,
      },
      { name: "instructions", label: "Instructions", type: "lines", optional: true },
      { name: "trigger", label: "Answers", choices: triggers, half: true },
      { name: "writePolicy", label: "Documents", choices: Object.entries(POLICIES), half: true },
      {
        name: "threadIds",
        label: "In these threads",
        type: "several",
        choices: threads,
        hint: "None means all that are open, and private ones that it was added to. It answers a mention anywhere.",
        when: ({ trigger }) => trigger !== "mention" && threads.length > 0,
      },
      {
        name: "artifactIds",
        label: "Pinned documents",
        type: "several",
        choices: documents,
        hint: "Up to 20. It sees each wherever all of a thread's readers may.",
        when: ({ model }) => model && documents.length > 0,
      },
      { name: "tools", label: "Tools", type: "several", choices: tools, value: tools.flat() },
      connectors.length > 0 && {
        name: "connectors",
        label: "Connectors",
        type: "several",
        choices: connectors,
        hint: connectorsHint(bot),
      },
      {
        name: "maxSteps",
        label: "Most steps in a turn",
        type: "integer",
        example: "16",
        // A bot always has a cap, so emptying it could only seem to be saved.
        optional: !bot,
        hint: "Up to 100. At the last one it answers with what it has.",
        when: ({ model }) => model,
      },
    ],
    // What is left out stays as it is, such as threads that this person cannot see.
    submit(/** @type {Values} */ { model }, changed) {
      if (!bot) {
        return api.post("/bots", { ...changed, model });
      }
      const instructions = "instructions" in changed ? (changed.instructions ?? "") : undefined;
      return api.patch(`/bots/${bot.id}`, { ...changed, instructions });
    },
  };
}
