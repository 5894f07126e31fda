/** @import { Bot } from "byline-api" */
/** @import { View } from "../kit/listing.js" */
import { avatar } from "../../members/avatar.js";
import { holds } from "../../members/roles.js";
import { copyable } from "../../page/copyable.js";
import { el } from "../../page/dom.js";
import { navigate, slug } from "../../page/router.js";
import { titleFinder } from "../../threads/titles.js";
import { among } from "../kit/forms.js";
import { listing, panel } from "../kit/listing.js";
import { nameOf, pairs, settingsPath, tag, upLink } from "../kit/parts.js";
import { keyListing } from "../people/keys.js";
import { keepers, removalForm, roleChange } from "../people/members.js";
import { POLICIES, TRIGGERS, botForm, pinnable } from "./bot-form.js";

/** @type {import("../sections.js").Section} */
export const bots = {
  path: "bots",
  title: "Bots",
  needs: "viewer",
  about: "Byline runs a hosted bot, which acts for whoever asks. An outside bot acts as itself.",
  async draw(view, id) {
    if (id) {
      return botPage(view, id);
    }
    const makes = holds(view.role.value, "member");
    const list = await listing(view, {
      title: "All bots",
      load: () => view.api.list("/bots"),
      empty: `No bots yet. ${makes ? "Make one" : "Ask a member for one"}, then mention it in a thread.`,
      actions: [makes && ["New bot", () => botForm(view)]],
      row: (bot) => ({ ...summary(view, bot), href: settingsPath(`bots/${bot.id}`) }),
    });
    return [list];
  },
};

/**
 * @param {View} view
 * @param {Bot} bot
 */
function summary(view, bot) {
  return {
    lead: avatar(bot),
    name: bot.name,
    badges: [tag(bot.model ? "hosted" : "outside", "machine"), bot.role && tag(bot.role)],
    facts: [bot.keeperId ? `Kept by ${nameOf(view, bot.keeperId)}` : `Uses ${bot.model}`],
  };
}

/** @param {string} name */
export function serveCommands(name) {
  return el(
    "div",
    { class: "form" },
    copyable(`byline login --url ${location.origin} --workspace ${slug}`),
    copyable(
      `byline bot serve ${name} -- YOUR_COMMAND`,
      "Your command reads the conversation and prints the answer. It answers only you, unless you add --anyone.",
    ),
  );
}

/** @param {Bot & {pinned: string, where: string}} bot */
function details({ where, ...bot }) {
  return pairs({
    Authority: bot.model
      ? "It acts for whoever asks, and has no rights of its own."
      : "It acts as itself, never for whoever asks. Its keeper can read all that it can.",
    Answers: `${TRIGGERS[bot.trigger] ?? bot.trigger}${where && `, in ${where}`}`,
    Documents: POLICIES[bot.writePolicy],
    Pinned: bot.pinned,
    Tools: bot.tools.join(", ") || "None",
    Connectors: bot.connectors?.join(", "),
    Steps: bot.model && `At most ${bot.maxSteps} in a turn`,
    Instructions: bot.instructions || "None",
  });
}

/**
 * @param {View} view
 * @param {string} id
 */
async function botPage(view, id) {
  const { api, me, role } = view;
  const { keeperId, name } = await api.get(`/bots/${id}`);
  const [isAdmin, keeps] = [holds(role.value, "admin"), keeperId === me.id];
  const manages = isAdmin || keeps;
  const isOutside = keeperId !== undefined;

  /** @returns {import("../kit/forms.js").Form} */
  const transfer = () => ({
    action: "Transfer",
    about: "Its keys and grants end. Only the new keeper can issue new keys.",
    danger: true,
    fields: [
      { name: "keeperId", label: "New keeper", choices: among(keepers(view, keeperId), "Choose…") },
    ],
    async submit(values) {
      await api.post(`/bots/${id}/transfer`, values);
      navigate(settingsPath("bots"));
    },
  });

  const findTitles = titleFinder(view);

  async function load() {
    const bot = (await api.list("/bots")).find((bot) => bot.id === id);
    if (!bot) {
      return [];
    }
    const pinned = bot.artifactIds[0] ? (await pinnable(view, bot.artifactIds)).pinned : [];
    const titles = await findTitles(bot.threadIds);
    const where = bot.threadIds.map((id) => titles.get(id) ?? id).join(", ");
    return [{ ...bot, where, pinned: pinned.map(({ name }) => name).join(", ") }];
  }

  const profile = await listing(view, {
    title: "Profile",
    load,
    changes: ({ resourceId, payload }) =>
      resourceId === id ||
      ["signal.artifact.changed", "signal.connector.removed"].includes(payload.type),
    empty: "This bot is removed. Choose Bots to see the others.",
    row: (bot) => ({
      ...summary(view, bot),
      body: details(bot),
      actions: [
        manages && ["Edit", () => botForm(view, bot)],
        isAdmin && isOutside && roleChange(view, bot),
        isAdmin && isOutside && ["Transfer", transfer],
        manages && ["Remove", removal],
      ],
    }),
  });

  async function removal() {
    const form = await removalForm(view, await view.members.find(id));
    /** @type {typeof form.submit} */
    const submit = (...typed) => form.submit(...typed).then(() => navigate(settingsPath("bots")));
    return { ...form, submit };
  }

  return [
    upLink("bots", "All bots"),
    profile,
    isOutside && manages && (await keyListing(view, `/bots/${id}/keys`, keeps)),
    keeps && panel("Run it from your machine", [], serveCommands(name)),
  ];
}
