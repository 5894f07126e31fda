// What a rule's approval and a bot's waiting call have in common: a card that is decided in place.

/** @import { Approval, Call, Entry } from "byline-api" */
/** @import { Child } from "../page/dom.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { follow } from "../api/follow.js";
import { explain, ignoreProblem } from "../api/problem.js";
import { nameOf } from "../members/credit.js";
import { attempt } from "../page/dialog.js";
import { arrange, el, fill } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { moment } from "../page/time.js";
import { isRedaction } from "../redaction/facts.js";
import { statusBadge } from "../runs/controls.js";
import { mayGovern } from "../threads/lineage.js";

/** @typedef {(request: () => Promise<unknown>) => Promise<void>} Decide */

/**
 * @template {Approval | Call} T
 * @param {Workspace} workspace
 * @param {AbortSignal} lifetime
 * @param {object} parts
 * @param {string} parts.id
 * @param {string} parts.title
 * @param {() => Promise<T>} parts.read
 * @param {(item: T) => Child[]} parts.awaited In words that follow "Waits for".
 * @param {(item: T, decide: Decide) => (Element | false)[]} parts.content
 */
export function waitingCard(workspace, lifetime, { id, title, read, awaited, content }) {
  const { stream, threads, inbox } = workspace;
  const status = el("span", { role: "status" });
  const term = el("p", { class: "hint" });
  const body = el("div", { class: "stacked" });

  /** @type {T | undefined} */
  let shown;

  /** @param {Entry} entry */
  function changes(entry) {
    const { type, approvalId, callId } = entry.payload;
    // Who decides depends on who is a member, of what, and on who can open the thread.
    const isOfDeciders = type.startsWith("signal.access.")
      ? mayGovern(threads, entry.resourceId, shown?.threadId ?? "")
      : /^signal\.(group\.|member\.(joined|role_changed|removed|suspended|reactivated))/.test(type);
    const waits = !shown || shown.status === "pending";
    return [approvalId, callId].includes(id) || (waits && isOfDeciders) || isRedaction(entry);
  }

  const following = follow(stream, lifetime, changes, read);

  /** @type {Decide} */
  async function decide(request) {
    await attempt("Your decision was not taken", request);
    // A keeper decides in a thread whose entries they are not sent.
    await read().then(draw, ignoreProblem);
    void inbox.recheck(({ approvalId, callId }) => [approvalId, callId].includes(id));
  }

  /** @param {T} item */
  function draw(item) {
    shown = item;
    const { status: state, expiresAt, decidedBy } = item;
    fill(status, statusBadge(state));
    if (state === "pending") {
      fill(term, "Waits for ", ...awaited(item), " until ", moment(expiresAt));
    } else {
      fill(term, ...(decidedBy ? ["Decided by ", nameOf(workspace, decidedBy)] : ["Not decided"]));
    }
    const parts = content(item, decide).flatMap((part) => part || []);
    arrange(body, parts);
  }

  following.then(
    (item) => item.watch(draw, lifetime),
    (error) => fill(body, el("p", { class: "problem" }, explain(error))),
  );
  const head = el(
    "div",
    { class: "run-card" },
    el("span", { class: "run-mark" }, icon("shield")),
    el("div", { class: "run-title" }, el("strong", {}, title), term),
    status,
  );
  return el("div", { class: "box approval-card stacked" }, head, body);
}

/**
 * @param {HTMLInputElement} remark
 * @param {Child[]} buttons
 */
export function choices(remark, ...buttons) {
  const box = el("div", { class: "field" }, remark);
  return el("div", { class: "actions" }, box, el("div", { class: "actions" }, ...buttons));
}
