/** @import { Connector } from "byline-api" */
/** @import { Api } from "../../api/client.js" */
/** @import { Choices, Field, Form, Values } from "../kit/forms.js" */
/** @import { View } from "../kit/listing.js" */
import { connectorPath } from "../../connectors/account.js";
import { copyable } from "../../page/copyable.js";
import { el, fill } from "../../page/dom.js";
import { navigate } from "../../page/router.js";
import { nameOf, settingsPath } from "../kit/parts.js";

export const LISTED_FOR_ALL =
  "When you test it, or connect before any other admin, its tools are listed with your account. " +
  "Every member can see that list.";

const FOR_OUTSIDE_BOTS =
  "An outside bot cannot call it. Ticking one lets the hosted bots that it asks use it.";

/** @type {Choices} */
const CREDENTIALS = [
  ["detect", "Detect: OAuth, or none"],
  ["personal", "Personal accounts (OAuth)"],
  ["shared", "One shared secret"],
];

/** @type {Field} */
const TIME_LIMIT = {
  name: "timeoutSeconds",
  label: "Time limit in seconds",
  type: "integer",
  example: "60",
  hint: "For one call, up to 300.",
};

/**
 * Where a connector's OAuth provider sends the browser back to.
 * @param {Api} api
 * @param {string} name
 */
export function redirectAddress(api, name) {
  return api.url(`${connectorPath(name)}/callback`).href;
}

/**
 * @param {View} view
 * @returns {Form}
 */
export function newConnectorForm({ api }) {
  /** @type {(kind: string) => (values: Values) => boolean} */
  const using = (kind) => (values) => values.credential === kind;
  const secondary = { optional: true, half: true };
  const note = el("div", { class: "stacked", hidden: true });
  let shown = "";

  /** @param {Values} values */
  function showRedirect({ credential, name = "" }) {
    const address = redirectAddress(api, name.trim().toLowerCase() || "NAME");
    note.hidden = credential !== "personal";
    // Leaving a field for the Copy button must not replace that button in mid-press.
    if (address !== shown) {
      shown = address;
      const hint = "For a client of your own, register this redirect address with the provider.";
      fill(note, copyable(address, hint), el("p", { class: "verdict warning" }, LISTED_FOR_ALL));
    }
  }

  return {
    action: "Add",
    about: "No bot has it at first, and each of its tools waits for approval.",
    fields: [
      {
        name: "name",
        label: "Name",
        example: "tracker",
        half: true,
        hint: "It begins its tools' names.",
      },
      { ...TIME_LIMIT, ...secondary },
      {
        name: "url",
        label: "Address",
        type: "url",
        example: "https://tracker.example.com/mcp",
        hint: "Its streamable HTTP endpoint. Only its host is shown again.",
      },
      { name: "credential", label: "Credential", choices: CREDENTIALS },
      {
        name: "secret",
        label: "Secret",
        type: "password",
        half: true,
        hint: "It is used for every asker.",
        when: using("shared"),
      },
      {
        name: "header",
        label: "Header",
        ...secondary,
        hint: "Empty sends a bearer token.",
        when: using("shared"),
      },
      {
        name: "clientId",
        label: "Client ID",
        ...secondary,
        hint: "Empty registers a client.",
        when: using("personal"),
      },
      {
        name: "clientSecret",
        label: "Client secret",
        type: "password",
        ...secondary,
        hint: "If that client has one.",
        when: using("personal"),
      },
    ],
    note,
    onChange: showRedirect,
    async submit({ credential, ...values }) {
      const added = await api.post("/connectors", {
        ...values,
        personal: credential === "personal",
      });
      navigate(settingsPath(`connectors/${added.name}`));
    },
  };
}

/**
 * @param {View} view
 * @param {Connector} connector
 * @returns {Form}
 */
export function editForm({ api }, connector) {
  const path = connectorPath(connector.name);
  const secret = { type: "password", optional: true };
  return {
    action: "Save",
    about: "For another address or header, remove it and add it again.",
    values: connector,
    reread: () => api.get(path),
    fields: [
      connector.credential === "personal"
        ? Boolean(connector.clientId) && {
            name: "clientSecret",
            label: "New client secret",
            ...secret,
            hint: `For the client “${connector.clientId}”. Empty keeps it.`,
          }
        : {
            name: "secret",
            label: "New secret",
            ...secret,
            hint: connector.credential === "shared" ? "Empty keeps it." : "Empty sends none.",
          },
      TIME_LIMIT,
    ],
    submit: (_, changed) => api.patch(path, changed),
  };
}

/**
 * @param {View} view
 * @param {string} name
 * @returns {Promise<Form>}
 */
export async function botsForm({ api }, name) {
  const read = () => api.get(connectorPath(name));
  const [connector, bots] = await Promise.all([read(), api.list("/bots")]);
  if (bots.length === 0) {
    throw new Error("there are no bots yet; make one under Bots");
  }
  return {
    action: "Save",
    about: "Any member who asks one of these bots can have it use the tools.",
    values: connector,
    reread: read,
    fields: [
      {
        name: "botIds",
        label: "Bots that have it",
        type: "several",
        choices: bots.map((bot) => [bot.id, bot.model ? bot.name : `${bot.name} (outside)`]),
        hint: bots.some(({ model }) => !model) ? FOR_OUTSIDE_BOTS : undefined,
      },
    ],
    async submit(_, { botIds }, latest) {
      const differs = (/** @type {string} */ id) =>
        botIds.includes(id) !== latest.botIds.includes(id);
      for (const { id } of botIds ? bots.filter(({ id }) => differs(id)) : []) {
        // A bot's connectors are saved as a whole, so its others are read just before.
        const others = ((await api.get(`/bots/${id}`)).connectors ?? []).filter(
          (it) => it !== name,
        );
        const connectors = botIds.includes(id) ? [...others, name] : others;
        await api.patch(`/bots/${id}`, { connectors });
      }
    },
  };
}

/**
 * @param {View} view
 * @param {string} name
 * @returns {Promise<Form>}
 */
export async function removalForm(view, name) {
  const { botIds, credential } = await view.api.get(connectorPath(name));
  const bots = botIds.map((id) => nameOf(view, id)).sort();
  const consequences = [
    bots[0] ? `These bots lose its tools: ${bots.join(", ")}.` : "No bot has it.",
    credential === "personal" && "Byline forgets everyone's tokens for it.",
    credential === "shared" && "Its secret is erased.",
    "Rules that name it can no longer use it.",
  ];
  return {
    action: "Remove",
    about: consequences.filter(Boolean).join(" "),
    danger: true,
    async submit() {
      await view.api.delete(connectorPath(name));
      navigate(settingsPath("connectors"));
    },
  };
}
