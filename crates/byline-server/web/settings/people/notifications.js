/** @import { Forwarding } from "byline-api" */
/** @import { Form } from "../kit/forms.js" */
/** @import { Row, View } from "../kit/listing.js" */
import { chooseNotify, notifyState } from "../../inbox/notify.js";
import { holds } from "../../members/roles.js";
import { button } from "../../page/controls.js";
import { el, fill } from "../../page/dom.js";
import { listing, panel, removal, rowList } from "../kit/listing.js";
import { tag } from "../kit/parts.js";
import { pushPanel } from "./push.js";

/** Deliveries are not in the log, so their outcome is asked for this often. */
const DELIVERY_CHECK = 3000;

/** @type {[string, string][]} */
const KINDS = [
  ["slack", "Slack-style webhook"],
  ["ntfy", "ntfy topic"],
];

const BROWSER = {
  on: "They appear while a Byline tab is open and you are looking elsewhere.",
  off: "Hear of new items while a Byline tab is open and you are looking elsewhere.",
  blocked: "This browser blocks them. Allow them in its settings for this site, and reload.",
  unavailable: "This browser offers none here. Most offer them only over HTTPS.",
};

/** @type {import("../sections.js").Section} */
export const notifications = {
  path: "notifications",
  title: "Notifications",
  needs: "viewer",
  about: "How your inbox reaches you. What a thread sends to it is in the menu of that thread.",
  draw: async (view) => [
    browserPanel(view),
    ...(await Promise.all([pushPanel(view), forwardingPanel(view), hostsPanel(view)])),
  ],
};

/** @param {View} view */
function browserPanel(view) {
  const list = el("div");

  function draw() {
    const state = notifyState(view);
    const isOn = state === "on";
    const choice = button("button small", () => choose(!isOn), isOn ? "Turn off" : "Turn on");
    const row = {
      name: "Browser notifications",
      badges: [tag(state, isOn ? "good" : undefined)],
      facts: [BROWSER[state]],
      actions: [(isOn || state === "off") && choice],
    };
    fill(list, rowList([row], ""));
    return choice;
  }

  /** @param {boolean} wanted */
  async function choose(wanted) {
    await chooseNotify(view, wanted);
    draw().focus();
  }

  draw();
  return panel("In this browser", [], list);
}

/**
 * @param {View} view
 * @returns {Promise<Forwarding>}
 */
function read({ api }) {
  return api.get("/forwarding");
}

/** @param {View} view */
function forwardingPanel(view) {
  /**
   * @param {Forwarding} forwarding
   * @returns {Row}
   */
  function row({ kind = null, origin = null, lastError, allowedHosts, privateWords }) {
    const mayForward = allowedHosts.length > 0;
    const form = () => forwardingForm(view, kind, allowedHosts);
    if (origin === null) {
      const advice = mayForward
        ? "Send each new item to a Slack-style webhook or an ntfy topic of your own."
        : "An admin must first allow a host to forward to.";
      return { name: "Not forwarded", facts: [advice], actions: [mayForward && ["Set up", form]] };
    }
    const failure = `The last delivery failed: ${lastError}`;
    return {
      name: origin,
      badges: [lastError ? tag("failing", "bad") : tag("on", "good")],
      facts: [
        KINDS.find(([known]) => known === kind)?.[1] ?? kind,
        privateWords ? "With private words" : "Without private words",
      ],
      body: lastError && el("p", { class: "verdict", "data-tone": "bad" }, failure),
      actions: [
        ["Change", form],
        ["Private words", () => privateWordsForm(view, privateWords)],
        removal(view, "Stop", "/forwarding", "Nothing more is sent, and the address is forgotten."),
      ],
    };
  }
  const load = async () => [await read(view)];
  return listing(view, { title: "Forwarding", load, row, empty: "", every: DELIVERY_CHECK });
}

/**
 * @param {View} view
 * @param {string | null} kind
 * @param {string[]} hosts
 * @returns {Form}
 */
function forwardingForm({ api }, kind, hosts) {
  return {
    action: "Forward my inbox",
    about:
      "A greeting is sent at once. After that each item's title and first words go to this " +
      "address. Of a private thing, it is told only that something waits.",
    fields: [
      { name: "kind", label: "Send to", choices: KINDS, value: kind ?? undefined },
      {
        name: "url",
        label: "Address",
        type: "url",
        hint: `On ${hosts.join(", ")}. Only its host is shown again.`,
      },
      {
        name: "secret",
        label: "Access token",
        type: "password",
        optional: true,
        hint: `Optional. It is sent as a bearer token.${kind ? " If you leave it empty, the old one stays as long as the host does." : ""}`,
      },
    ],
    submit: (values) => api.post("/forwarding", values),
  };
}

/**
 * @param {View} view
 * @param {boolean} [value]
 * @returns {Form}
 */
function privateWordsForm({ api }, value) {
  const label = "Also send the titles and first words of private things";
  const hint = "Whoever runs that host, or knows the address, can then read them.";
  return {
    action: "Save",
    fields: [{ name: "privateWords", label, type: "checkbox", value, hint }],
    submit: (_, changed) => api.patch("/forwarding", changed),
  };
}

/** @param {View} view */
function hostsPanel(view) {
  const isAdmin = holds(view.role.value, "admin");

  /** @param {(hosts: string[]) => string[]} change */
  async function save(change) {
    const hosts = change((await read(view)).allowedHosts);
    await view.api.post("/forwarding/hosts", { hosts });
  }

  /** @returns {Form} */
  const allowing = () => ({
    action: "Allow",
    about: "Any member can then have this server send their inbox to that host.",
    fields: [
      {
        name: "host",
        label: "Host",
        example: "ntfy.sh",
        hint: "A name, *.example.com, or HOST:PORT for a port other than 80 and 443.",
      },
    ],
    submit: ({ host }) => save((hosts) => [...hosts, host]),
  });

  /** @type {(host: string) => Form} */
  const removing = (host) => ({
    action: "Remove",
    about: "Nothing more is forwarded to it, for anyone.",
    danger: true,
    submit: () => save((hosts) => hosts.filter((other) => other !== host)),
  });

  return (
    isAdmin &&
    listing(view, {
      title: "Allowed hosts, for everyone",
      load: async () => (await read(view)).allowedHosts,
      empty: "None yet, so nobody can forward. Allow one such as hooks.slack.com or ntfy.sh.",
      actions: [["Allow a host", allowing]],
      row: (host) => ({ name: host, actions: [["Remove", () => removing(host)]] }),
    })
  );
}
