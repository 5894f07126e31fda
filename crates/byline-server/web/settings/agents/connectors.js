/** @import { Connector, ConnectorCredential } from "byline-api" */
/** @import { Row, View } from "../kit/listing.js" */
import { Problem, explain } from "../../api/problem.js";
import { connectButton, connectorPath, onReturn } from "../../connectors/account.js";
import { holds } from "../../members/roles.js";
import { button } from "../../page/controls.js";
import { el, fill } from "../../page/dom.js";
import { Channel, Live } from "../../page/live.js";
import { navigate } from "../../page/router.js";
import { localMoment } from "../../page/time.js";
import { listing, removal } from "../kit/listing.js";
import { nameOf, pairs, settingsPath, tag, upLink } from "../kit/parts.js";
import {
  LISTED_FOR_ALL,
  botsForm,
  editForm,
  newConnectorForm,
  redirectAddress,
  removalForm,
} from "./connector-forms.js";
import { toolCount, toolsPanel } from "./connector-tools.js";

/** @type {Record<ConnectorCredential, string>} */
const CREDENTIALS = {
  none: "No credential",
  shared: "One shared secret",
  personal: "Each person's own account",
};

const DISCONNECTING =
  "Byline forgets your tokens, and no bot can use your account until you connect again. " +
  "The service may still list Byline among your apps, where you can revoke it.";
const EXPIRED = "That attempt took too long, or began in another browser. Connect again.";
const FAILED = "Connecting did not work.";

/** @type {import("../sections.js").Section} */
export const connectors = {
  path: "connectors",
  title: "Connectors",
  needs: "viewer",
  about:
    "A connector is a remote MCP server, whose tools admins give to bots. " +
    "Some use your own account there, once you have connected it.",
  async draw(view, name) {
    if (name) {
      return connectorPage(view, name.toLowerCase());
    }
    // A provider and the command line both send people here with a connector's name.
    const query = new URLSearchParams(location.search);
    const named = query.get("connector") ?? "";
    if (/^[\w-]+$/.test(named)) {
      query.delete("connector");
      navigate(`${settingsPath(`connectors/${named}`)}?${query}`, { replace: true });
      return [];
    }
    const manages = holds(view.role.value, "admin");
    const list = await listing(view, {
      title: "All connectors",
      load: () => view.api.list("/connectors"),
      reloads: reloadsOf(view),
      empty: `No connectors yet. ${manages ? "Add one for your bots" : "Ask an admin for one"}.`,
      actions: [manages && ["Add connector", () => newConnectorForm(view)]],
      row(/** @type {Connector} */ connector) {
        const { name, origin, credential, tools } = connector;
        const unseen = manages ? tools.filter(({ change }) => change).length : 0;
        const trouble = accountTrouble(connector);
        return {
          name,
          href: settingsPath(`connectors/${name}`),
          badges: [accountTag(connector), unseen > 0 && tag(`${unseen} to review`, "caution")],
          facts: [origin, CREDENTIALS[credential], tools[0] && toolCount(tools.length)],
          body: trouble && verdict(trouble, "bad"),
          actions: [accountAction(view, connector)],
        };
      },
    });
    return [list];
  },
};

/** @param {View} view */
function reloadsOf({ lifetime }) {
  /** @type {Channel<void>} */
  const reloads = new Channel();
  onReturn(() => reloads.send(), lifetime);
  return reloads;
}

/**
 * @param {string} text
 * @param {"good" | "bad" | "caution"} tone
 */
function verdict(text, tone) {
  return el("p", { class: "verdict", role: "status", "data-tone": tone }, text);
}

/** @param {Connector} connector */
function accountTag({ credential, connectedAt }) {
  return (
    credential === "personal" && (connectedAt ? tag("connected", "good") : tag("not connected"))
  );
}

/** @param {Connector} connector */
function accountTrouble({ connectionError }) {
  return connectionError && explain(connectionError);
}

/**
 * @param {View} view
 * @param {Connector} connector
 */
function accountAction(view, { name, credential, connectedAt }) {
  if (credential !== "personal") {
    return false;
  }
  return connectedAt
    ? removal(view, "Disconnect", `${connectorPath(name)}/connection`, DISCONNECTING)
    : connectButton(view.api, name);
}

/**
 * Anyone can write an address, so its outcome is believed only where the server agrees.
 * @param {Connector} connector
 * @param {string | null} outcome
 */
function accountVerdict(connector, outcome) {
  const trouble = accountTrouble(connector);
  if (trouble) {
    return verdict(
      outcome === "failed" && !connector.connectedAt ? `${FAILED} ${trouble}` : trouble,
      "bad",
    );
  }
  if (connector.connectedAt) {
    return outcome === "done" && verdict("Your account is connected.", "good");
  }
  return connector.credential === "personal" && outcome === "expired" && verdict(EXPIRED, "bad");
}

/**
 * @param {View} view
 * @param {string} name
 */
async function connectorPage(view, name) {
  const { api, role } = view;
  const manages = holds(role.value, "admin");
  const outcome = new URLSearchParams(location.search).get("connect");
  navigate(location.pathname, { replace: true });

  const reloads = reloadsOf(view);
  const current = new Live(/** @type {Connector | undefined} */ (undefined));
  const tested = el("p", { class: "verdict", role: "status" });

  async function load() {
    const connector = await api.get(connectorPath(name)).catch((error) => {
      return error instanceof Problem && error.status === 404 ? undefined : Promise.reject(error);
    });
    current.set(connector);
    // The tools have a panel of their own, so a change to one leaves this as it is.
    return connector ? [{ ...connector, tools: [] }] : [];
  }

  async function test() {
    delete tested.dataset.tone;
    fill(tested, "Asking its server…");
    try {
      const { tools } = await api.postAndWait(`${connectorPath(name)}/test`);
      tested.dataset.tone = "good";
      fill(tested, el("strong", {}, "It works."), ` It lists ${toolCount(tools.length)}.`);
    } catch (error) {
      tested.dataset.tone = "bad";
      fill(tested, el("strong", {}, "The test failed."), " ", explain(error));
    }
    reloads.send();
  }

  const testButton = button("button small", test, "Test");
  testButton.ariaLabel = `Test: ${name}`;

  /** @type {(connector: Connector) => Row} */
  function row(connector) {
    const isPersonal = connector.credential === "personal";
    const mayTest = manages && (!isPersonal || Boolean(connector.connectedAt));
    return {
      name,
      badges: [accountTag(connector)],
      facts: [connector.origin],
      body: el(
        "div",
        { class: "stacked" },
        accountVerdict(connector, outcome),
        mayTest && tested,
        details(view, connector),
        manages && isPersonal && el("p", { class: "hint" }, LISTED_FOR_ALL),
      ),
      actions: [
        accountAction(view, connector),
        mayTest && testButton,
        manages && ["Choose bots", () => botsForm(view, name)],
        manages && ["Edit", () => editForm(view, connector)],
        manages && ["Remove", () => removalForm(view, name)],
      ],
    };
  }

  const overview = await listing(view, {
    title: "Overview",
    load,
    reloads,
    empty: "There is no such connector. Choose Connectors to see the others.",
    row,
  });
  const tools = toolsPanel(view, current, () => reloads.send());
  return [upLink("connectors", "All connectors"), overview, tools];
}

/**
 * @param {View} view
 * @param {Connector} connector
 */
function details(view, { name, credential, connectedAt, botIds, timeoutSeconds }) {
  const manages = holds(view.role.value, "admin");
  const isPersonal = credential === "personal";
  const account = connectedAt
    ? `Connected ${localMoment(connectedAt)}. Only the calls that you ask for use it.`
    : "Not connected, so no bot can use these tools for you.";
  const bots = botIds.map((id) => nameOf(view, id)).sort();
  return pairs({
    Credential: CREDENTIALS[credential],
    "Your account": isPersonal && account,
    Bots: bots.join(", ") || "None has it yet",
    "Time limit": `${timeoutSeconds} ${timeoutSeconds === 1 ? "second" : "seconds"} for a call`,
    Redirect: manages && isPersonal && redirectAddress(view.api, name),
  });
}
