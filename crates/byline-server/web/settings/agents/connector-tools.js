// A connector's tools. Their names and definitions are an outside server's words.

/** @import { Connector, ConnectorTool, ToolChange, ToolPolicy } from "byline-api" */
/** @import { Live } from "../../page/live.js" */
/** @import { Form } from "../kit/forms.js" */
/** @import { View } from "../kit/listing.js" */
import { Problem } from "../../api/problem.js";
import { connectorPath } from "../../connectors/account.js";
import { diffView } from "../../diff/view.js";
import { exactBlock, revealUnseen } from "../../markdown/highlight.js";
import { holds } from "../../members/roles.js";
import { button } from "../../page/controls.js";
import { attempt } from "../../page/dialog.js";
import { arrange, el, fill, words } from "../../page/dom.js";
import { fieldGroup, openForm } from "../kit/forms.js";
import { panel } from "../kit/listing.js";
import { tag } from "../kit/parts.js";

/** @typedef {(tools: ConnectorTool[], policy?: ToolPolicy) => Promise<void>} SetPolicy */

/** @type {[ToolPolicy, string][]} */
const POLICIES = [
  ["allow", "Allow"],
  ["ask", "Ask"],
  ["deny", "Deny"],
];

/** @type {Record<ToolChange, string>} */
const CHANGES = {
  new: "Its server has added this tool since an admin last looked.",
  changed: "Its server has changed this tool since an admin last looked.",
  differs:
    "A member's account was given another definition, which is theirs and so is not shown. " +
    "Press Test to see whether it has changed for your account too.",
};

const MEANINGS =
  "Ask waits for the asker's approval, and Deny hides a tool from models. Allow does not wait, " +
  "except in a private thread, or with a person's account in a thread that others read.";
const STALE =
  "Its server has changed a tool since this page showed it, so nothing is saved. " +
  "Read the change, and choose again.";

/** A list that is longer than this can be narrowed. */
const FEW = 8;

/** @param {number} count */
export function toolCount(count) {
  return count === 1 ? "1 tool" : `${count} tools`;
}

/**
 * @param {View} view
 * @param {Live<Connector | undefined>} current
 * @param {() => void} reload
 */
export function toolsPanel({ api, role, lifetime }, current, reload) {
  const manages = holds(role.value, "admin");
  const filters = filterGroup(manages);
  const count = el("span", { class: "hint", role: "status" });
  const bulk = button("button", () => openForm("Set these tools", bulkForm), "Set all");
  const meanings = el("p", { class: "hint" }, MEANINGS);
  const list = el("ul", { class: "card items connector-tools" });
  const vacant = el("p", { class: "card vacant" });
  const content = el("div", { class: "stacked" }, meanings, filters.element, list, vacant);
  const element = panel("Tools", [count, manages && bulk], content);
  /** @type {Map<string, ReturnType<typeof toolRow>>} By what a row says, besides its policy. */
  let rows = new Map();
  /** @type {Set<string>} A tool stays at the top once it is seen, so that it does not jump away. */
  const first = new Set();
  /** @type {ConnectorTool[]} */
  let shown = [];

  /** @type {SetPolicy} With no policy, they are marked as seen and keep the one they have now. */
  async function setPolicy(tools, policy) {
    const path = connectorPath(current.value?.name ?? "");
    try {
      const now = policy ? [] : (await api.get(path)).tools;
      const kept = new Map(now.map((tool) => [tool.name, tool.policy]));
      const policies = tools.map((tool) => [
        tool.name,
        policy ?? kept.get(tool.name) ?? tool.policy,
      ]);
      const digests = tools.map(({ name, digest }) => [name, digest]);
      await api.patch(path, {
        policies: Object.fromEntries(policies),
        digests: Object.fromEntries(digests),
      });
    } catch (error) {
      const isStale = error instanceof Problem && /^(tool_changed|unknown_tool)$/.test(error.code);
      throw isStale ? new Error(STALE) : error;
    } finally {
      reload();
    }
  }

  /** @returns {Form} It is for the tools as they are shown now, whatever comes while it is open. */
  function bulkForm() {
    const tools = shown;
    const unseen = tools.filter(({ change }) => change).length;
    const review = unseen > 0 ? ` It marks ${unseen} that are new or changed as seen.` : "";
    return {
      action: "Save",
      about: `This is for the ${toolCount(tools.length)} in the list.${review}`,
      fields: [
        {
          name: "policy",
          label: "Policy",
          choices: [["", "Keep each one's"], ...POLICIES],
          optional: true,
        },
      ],
      submit: ({ policy }) => setPolicy(tools, policy),
    };
  }

  function draw() {
    const tools = current.value?.tools ?? [];
    tools.forEach(({ name, change }) => manages && change && first.add(name));
    filters.element.hidden = tools.length <= FEW;
    const isWanted = filters.element.hidden ? () => true : matcher(filters.read());
    shown = tools.filter(isWanted);
    shown.sort((one, other) => Number(first.has(other.name)) - Number(first.has(one.name)));

    const [before, focused] = [rows, list.querySelector(":focus")?.closest("li")];
    rows = new Map();
    for (const tool of shown) {
      const key = JSON.stringify([tool.name, tool.digest, tool.change]);
      const row = before.get(key) ?? toolRow(tool, manages && setPolicy);
      row.showPolicy(tool.policy);
      rows.set(key, row);
    }
    const elements = [...rows.values()].map((row) => row.element);
    arrange(list, elements);
    if (focused && !list.querySelector(":focus")) {
      const twin = elements.find(({ dataset }) => dataset.tool === focused.dataset.tool);
      (twin ?? element.querySelector("h3"))?.focus({ preventScroll: true });
    }

    const isNarrowed = shown.length < tools.length;
    const all = tools[0] && toolCount(tools.length);
    const unseen = manages ? tools.filter(({ change }) => change).length : 0;
    fill(count, isNarrowed && `${shown.length} of `, all, unseen > 0 && `, ${unseen} to review`);
    fill(bulk, isNarrowed ? "Set these" : "Set all");
    fill(vacant, tools[0] ? "No tool matches." : noTools(current.value, manages));
    element.hidden = !current.value;
    meanings.hidden = tools.length === 0;
    bulk.hidden = shown.length < 2;
    list.hidden = shown.length === 0;
    vacant.hidden = shown.length > 0;
  }

  filters.element.addEventListener("input", draw);
  current.watch(draw, lifetime);
  return element;
}

/**
 * @param {Connector | undefined} connector
 * @param {boolean} manages
 */
function noTools(connector, manages) {
  if (connector?.credential !== "personal") {
    return "Its server lists no tools.";
  }
  if (manages && connector.connectedAt) {
    return "No tools are listed yet. Press Test to list them with your account.";
  }
  return `Its tools are listed once ${manages ? "you have" : "an admin has"} connected.`;
}

/** @param {boolean} manages */
function filterGroup(manages) {
  /** @type {[string, string][]} */
  const review = manages ? [["review", "To review"]] : [];
  const shared = { optional: true, half: true };
  return fieldGroup([
    { name: "text", label: "Find a tool", type: "search", ...shared },
    { name: "show", label: "Show", choices: [["", "All"], ...review, ...POLICIES], ...shared },
  ]);
}

/**
 * @param {{text?: string, show?: string}} filters
 * @returns {(tool: ConnectorTool) => boolean}
 */
function matcher({ text = "", show }) {
  const wanted = text.toLowerCase().split(/\s+/);
  return ({ name, fullName, description, policy, change }) => {
    const said = `${name} ${fullName} ${description}`.toLowerCase();
    const isOfSort = !show || show === policy || (show === "review" && Boolean(change));
    return isOfSort && wanted.every((word) => said.includes(word));
  };
}

/**
 * @param {ConnectorTool} tool
 * @param {SetPolicy | false} setPolicy
 */
function toolRow(tool, setPolicy) {
  const name = revealUnseen(tool.name);
  const change = setPolicy && tool.change;
  /** @type {(policy?: ToolPolicy) => Promise<void>} */
  const set = (policy) => {
    return attempt("The policy was not set", async () => setPolicy && setPolicy([tool], policy));
  };
  const buttons = POLICIES.map(([policy, label]) => {
    const element = button("button small", () => set(policy), label);
    return Object.assign(element, { value: policy, ariaLabel: `${label}: ${name}` });
  });
  const policyTag = tag("");
  const control = setPolicy
    ? el("div", { class: "policies", role: "group", "aria-label": `Policy of ${name}` }, ...buttons)
    : policyTag;

  const title = el("code", {}, words(name));
  const text = el(
    "div",
    { class: "item-text" },
    el("div", { class: "item-name" }, title, change && tag(change, "caution")),
    tool.description && el("p", { class: "hint clipped", dir: "auto" }, tool.description),
  );
  const body = el(
    "div",
    { class: "item-body" },
    definition(tool),
    change && changeNote(name, change, tool.diff, () => set()),
  );
  const attributes = { "data-tool": tool.name, "data-change": change || undefined, tabindex: "-1" };

  /** @param {ToolPolicy} policy */
  function showPolicy(policy) {
    buttons.forEach((one) => (one.ariaPressed = String(one.value === policy)));
    policyTag.textContent = policy;
  }
  return { element: el("li", attributes, text, control, body), showPolicy };
}

/**
 * All that a model is told of a tool. It is drawn when it is opened, since a schema may be long.
 * @param {ConnectorTool} tool
 */
function definition({ fullName, description, inputSchema }) {
  const summary = el("summary", {}, "Definition");
  const element = el("details", {}, summary);
  /** @type {(caption: string, text: string) => HTMLElement[]} */
  const part = (caption, text) => [el("p", { class: "caption" }, caption), exactBlock(text)];
  const draw = () => {
    element.append(
      ...part("Name in rules and guardrails", fullName),
      ...part("Description", description || "None"),
      ...part("Arguments", JSON.stringify(inputSchema, null, 2)),
    );
  };
  element.addEventListener("toggle", draw, { once: true });
  return element;
}

/**
 * @param {string} name
 * @param {ToolChange} change
 * @param {string | null | undefined} diff
 * @param {() => Promise<void>} markSeen
 */
function changeNote(name, change, diff, markSeen) {
  const seen = button("button small", markSeen, "Mark as seen");
  seen.ariaLabel = `Mark as seen: ${name}`;
  return el(
    "div",
    { class: "stacked" },
    el("div", { class: "actions" }, el("p", { "data-tone": "caution" }, CHANGES[change]), seen),
    diff && diffView(revealUnseen(diff), 40),
  );
}
