/** @import { InboxItem } from "byline-api" */
/** @import { Open } from "../workspace/routes.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { callCard } from "../approvals/call.js";
import { approvalCard } from "../approvals/card.js";
import { UNKNOWN_OUTCOME } from "../connectors/cards.js";
import { toolLabel } from "../connectors/tool-names.js";
import { avatar } from "../members/avatar.js";
import { creditLine, findCredited, memberOf } from "../members/credit.js";
import { button, emptyState, iconButton } from "../page/controls.js";
import { attempt } from "../page/dialog.js";
import { el, words } from "../page/dom.js";
import { listSection, pageHeader, sheet } from "../page/frame.js";
import { icon } from "../page/icon.js";
import { Live } from "../page/live.js";
import { paths } from "../page/router.js";
import { moment } from "../page/time.js";
import { phraseOf, mayDismiss, pathOf, subjectOf } from "./items.js";

/** @type {Open} */
export async function inboxPage(workspace, lifetime) {
  const { inbox } = workspace;
  // Whoever asked a bot has its proposal here, even if only others may decide it.
  const decisions = listSection("Waiting for a decision", "inbox");
  const dismissal = button("button small", dismissAll);
  const news = listSection("New for you", "inbox", dismissal);
  const more = el("div", { class: "inbox-foot" }, button("button", showMore, "Show more"));
  const settings = `${paths.settings}/notifications`;
  const empty = emptyState(
    "Nothing is waiting for you",
    "Direct messages, mentions, replies, decisions and the end of your work arrive here.",
    el("a", { class: "button", href: settings }, "Set up notifications"),
  );
  const tool = { class: "icon-button", href: settings, title: "Notification settings" };
  const header = pageHeader({ title: "Inbox" }, el("a", tool, icon("settings")));
  const element = sheet([header], decisions.element, news.element, more, empty);
  /** @type {Map<string, {end: AbortController, element: HTMLElement}>} By the item, as JSON. */
  let rows = new Map();

  function dismissAll() {
    return dismiss(workspace, inbox.items.value.filter(mayDismiss));
  }

  function showMore() {
    return attempt("No more was shown", () => inbox.showMore(lifetime));
  }

  /** @param {InboxItem} item */
  function newRow(item) {
    const end = new AbortController();
    return { end, element: inboxRow(workspace, item, AbortSignal.any([lifetime, end.signal])) };
  }

  async function draw() {
    const items = inbox.items.value;
    await findCredited(workspace, items);
    if (items !== inbox.items.value) {
      return;
    }
    const [before, hadFocus] = [rows, element.contains(document.activeElement)];
    rows = new Map();
    /** @param {InboxItem} item */
    const place = (item) => {
      const key = JSON.stringify(item);
      const kept = before.get(key) ?? newRow(item);
      rows.set(key, kept);
      return kept.element;
    };
    decisions.show(items.filter((item) => !mayDismiss(item)).map(place));
    news.show(items.filter(mayDismiss).map(place));
    before.forEach(({ end }, key) => rows.has(key) || end.abort());
    more.hidden = !inbox.hasMore.value;
    dismissal.textContent = more.hidden ? "Dismiss all" : "Dismiss these";
    empty.hidden = items.length > 0 || !more.hidden;
    const focused = document.activeElement;
    if (hadFocus && (!focused?.closest(".sheet") || focused.closest("[hidden]"))) {
      /** @type {HTMLElement} */ (element.lastElementChild).focus();
    }
  }

  inbox.onChange(draw, lifetime);
  void inbox.refresh();
  await draw();
  return { title: new Live("Inbox"), element };
}

/**
 * @param {Workspace} workspace
 * @param {InboxItem[]} items
 */
function dismiss({ inbox }, items) {
  return attempt("It was not dismissed", () => inbox.dismiss(items));
}

/**
 * @param {Workspace} workspace
 * @param {InboxItem} item
 * @param {AbortSignal} lifetime
 */
export function inboxRow(workspace, item, lifetime) {
  const { authorId, approvalId, callId, proposalId, text, ts } = item;
  const [href, title] = [pathOf(item), subjectOf(item)];
  const headline = el(
    "p",
    { class: "headline" },
    creditLine(workspace, item),
    ` ${phraseOf(item)} `,
    el("a", { class: "clipped", href, title }, words(title)),
    moment(ts),
  );
  const content =
    (approvalId && approvalCard(workspace, approvalId, lifetime)) ||
    (callId && callCard(workspace, callId, lifetime)) ||
    (item.kind === "unknown_call" &&
      el(
        "p",
        { class: "box excerpt" },
        "The call of ",
        toolLabel(text ?? ""),
        " got no answer. ",
        UNKNOWN_OUTCOME,
      )) ||
    (text && el("p", { class: "box excerpt", dir: "auto" }, text));
  return el(
    "li",
    { "data-kind": item.kind },
    avatar(memberOf(workspace, authorId)),
    el("div", { class: "entry-body" }, headline, content),
    proposalId && el("a", { class: "button small", href }, "Review"),
    mayDismiss(item) && iconButton("check", "Dismiss", () => dismiss(workspace, [item])),
  );
}
