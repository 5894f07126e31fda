// What a thread shows of a call to a connector that did not go as it should.

/** @import { Connector } from "byline-api" */
/** @import { Renderer } from "../entries/renderers.js" */
/** @import { Child } from "../page/dom.js" */
/** @import { IconName } from "../page/icon.js" */
import { explain } from "../api/problem.js";
import { signed } from "../entries/byline.js";
import { nameOf } from "../members/credit.js";
import { el, fill, words } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { connectButton, onReturn } from "./account.js";
import { toolLabel } from "./tool-names.js";

export const UNKNOWN_OUTCOME =
  "It may have been carried out, and was not repeated. Check before retrying.";

/**
 * @param {IconName} mark
 * @param {HTMLElement} title
 * @param {Child[]} term
 * @param {Child[]} content
 */
function card(mark, title, term, ...content) {
  const head = el(
    "div",
    { class: "run-card" },
    el("span", { class: "run-mark" }, icon(mark)),
    el("div", { class: "run-title" }, title, el("p", { class: "hint" }, ...term)),
  );
  return el("div", { class: "box approval-card connector-card stacked" }, head, ...content);
}

/** @type {Renderer} */
export function unknownCall(entry, view) {
  const { turnId, call, tool } = entry.payload;
  const { unanswered } = view;
  unanswered.set([...unanswered.value, { turnId: String(turnId), call: Number(call) }]);
  const title = el("strong", {}, "A call got no answer");
  const advice = el("p", { class: "verdict warning" }, UNKNOWN_OUTCOME);
  return signed(entry, view, card("warning", title, [toolLabel(String(tool))], advice));
}

/**
 * Whether someone has connected is theirs to know, so only the asker's card follows that.
 * @type {Renderer}
 */
export function accountNeeded(entry, view) {
  const { workspace, lifetime } = view;
  const { api, me, stream } = workspace;
  const [name, asker] = [String(entry.payload.connector), entry.actingFor ?? entry.authorId];
  const title = el("strong");
  const term = ["The call of ", toolLabel(String(entry.payload.tool)), " was not made"];
  if (asker !== me.id) {
    fill(title, nameOf(workspace, asker), " has to connect their ", words(name), " account");
    return signed(entry, view, card("plug", title, term));
  }

  const advice = el("p", { role: "status" });
  const connect = connectButton(api, name, entry.threadId);
  let latest = {};

  /** @param {Connector | undefined} connector */
  function draw(connector) {
    const isPersonal = connector?.credential === "personal";
    const isConnected = Boolean(connector?.connectedAt);
    connect.hidden = !isPersonal || isConnected;
    if (isConnected) {
      fill(title, "Your ", words(name), " account is connected");
      fill(advice, "Ask again, and the bot can use it.");
    } else if (isPersonal) {
      const cause = connector.connectionError;
      fill(title, "Connect your ", words(name), " account");
      fill(advice, cause && `${explain(cause)} `, "Once you are back here, ask again.");
    } else {
      fill(title, "There is nothing to connect");
      fill(advice, "An admin has removed this connector since.");
    }
  }

  async function look() {
    const mine = (latest = {});
    try {
      const connectors = await api.list("/connectors");
      if (mine === latest) {
        draw(connectors.find((connector) => connector.name === name));
      }
    } catch (error) {
      fill(advice, explain(error));
    }
  }

  fill(title, "Connect your ", words(name), " account");
  connect.hidden = true;
  void look();
  onReturn(look, lifetime);
  // Being asked again means that a connection has ended.
  stream.entries.listen((entries) => {
    return entries.some(({ payload }) => payload.type === entry.payload.type) && look();
  }, lifetime);
  const foot = el("div", { class: "actions" }, advice, connect);
  return signed(entry, view, card("plug", title, term, foot));
}
