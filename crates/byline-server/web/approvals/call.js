/** @import { Call } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
/** @import { Decide } from "./waiting.js" */
import { splitToolName, toolLabel } from "../connectors/tool-names.js";
import { signed } from "../entries/byline.js";
import { exactBlock } from "../markdown/highlight.js";
import { findCredited, nameOf } from "../members/credit.js";
import { button } from "../page/controls.js";
import { el, words } from "../page/dom.js";
import { choices, waitingCard } from "./waiting.js";

/** @param {Call} call */
function alwaysHint({ tool }) {
  const scope = splitToolName(tool).connector
    ? "this thread, until its server changes the tool"
    : "this thread and environment";
  const calls = "this asker's later calls of this tool, whatever their arguments";
  return `“Always here” also allows ${calls}, in ${scope}.`;
}

/**
 * A bot's call that waits or has waited, with its exact arguments.
 * @param {Workspace} workspace
 * @param {string} id
 * @param {AbortSignal} lifetime
 */
export function callCard(workspace, id, lifetime) {
  const { api, me } = workspace;
  const why = el("input", { "aria-label": "Reason", placeholder: "Reason to reject", dir: "auto" });

  /**
   * @param {Call} call
   * @param {Decide} decide
   */
  function decision({ digest, mayDecide, always, approverId, decidedBy }, decide) {
    /** @type {(verb: "approve" | "reject", body: object) => Promise<void>} */
    const send = (verb, body) => decide(() => api.post(`/calls/${id}/${verb}`, body));
    if (always) {
      const end = () => decide(() => api.delete(`/calls/${id}/always`));
      const mayEnd = [approverId, decidedBy].includes(me.id);
      const note = el("p", { class: "hint" }, "Later calls like it here need no approval.");
      return el(
        "div",
        { class: "actions" },
        note,
        mayEnd && button("button small", end, "Ask again"),
      );
    }
    return (
      mayDecide &&
      choices(
        why,
        button("button primary", () => send("approve", { digest }), "Approve"),
        button("button", () => send("approve", { digest, always: true }), "Always here"),
        button("button", () => send("reject", { reason: why.value || undefined }), "Reject"),
      )
    );
  }

  return waitingCard(workspace, lifetime, {
    id,
    title: "Call",
    async read() {
      const call = await api.get(`/calls/${id}`);
      await findCredited(workspace, [{ ...call, authorId: call.approverId ?? me.id }]);
      return call;
    },
    awaited: ({ approverId }) => [approverId ? nameOf(workspace, approverId) : "any admin"],
    content: (call, decide) => [
      el("p", {}, toolLabel(call.tool)),
      ...Object.entries(call.arguments ?? {}).map(argument),
      call.status === "pending" && el("p", { class: "verdict warning" }, words(call.reason)),
      decision(call, decide),
      call.mayDecide && el("p", { class: "hint" }, alwaysHint(call)),
    ],
  });
}

/** @param {[string, unknown]} argument */
function argument([name, value]) {
  const isNested = [value].flat().some((part) => part instanceof Object);
  const text = typeof value === "string" ? value : JSON.stringify(value, null, isNested ? 2 : 0);
  return el("div", {}, el("p", { class: "caption" }, name), exactBlock(text));
}

/** @type {import("../entries/renderers.js").Renderer} */
export function waitingCall(entry, view) {
  const id = String(entry.payload.callId);
  return signed(entry, view, callCard(view.workspace, id, view.lifetime));
}
