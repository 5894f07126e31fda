/** @import { Bot } from "byline-api" */
/** @import { Choices, Form, Values } from "../kit/forms.js" */
/** @import { View } from "../kit/listing.js" */
import { holds } from "../../members/roles.js";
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
 * @param {View} view
 * @param {Bot} [bot] The one to edit.
 * @returns {Promise<Form>}
 */
export async function botForm(view, bot) {
  const { api, role } = view;
  const mayHost = holds(role.value, "admin") && !bot?.keeperId;
  const models = mayHost ? byName(await api.list("/models")) : [];
  // A hosted bot's answer is its message, so it has no tool for posting.
  const tools = byName((await api.get("/tools")).items).filter(([name]) => {
    return !bot?.model || name !== "post_message";
  });
  const triggers = Object.entries(TRIGGERS).filter(([name]) => models[0] || name !== "ambient");
  const threads = threadChoices(view);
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
      { name: "tools", label: "Tools", type: "several", choices: tools, value: tools.flat() },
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
