/** @import { Mark, Thread } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { holds } from "../members/roles.js";
import { button, countBadge, iconButton } from "../page/controls.js";
import { attempt } from "../page/dialog.js";
import { arrange, el, fill, words } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { menuButton } from "../page/menu.js";
import { paths, place } from "../page/router.js";
import { isRedaction } from "../redaction/facts.js";
import { threadCommands } from "./commands.js";
import { openNewDirectDialog, titleOf } from "./direct.js";

/**
 * A run's title may be made of its task, and is then erased with it.
 * @param {Workspace} workspace
 */
function forgetErasedTitles({ api, stream, threads }) {
  stream.entries.listen((entries) => {
    for (const { threadId } of entries.filter(isRedaction)) {
      if (threadId && threads.get(threadId)?.runId) {
        threads.refresh(threadId);
      }
    }
  }, api.lifetime);
}

/**
 * Pinned threads, then the others, the resolved ones folded away, and the direct ones.
 * @param {Workspace} workspace
 */
export function threadList(workspace) {
  const { api, members, threads, recent, marks, role } = workspace;
  forgetErasedTitles(workspace);
  const pinned = el("ul", { class: "pinned", "aria-label": "Pinned threads" });
  const open = el("ul", { "aria-label": "Open threads" });
  const resolved = el("ul", { "aria-label": "Resolved threads" });
  const summary = el("summary");
  const fold = el("details", {}, summary, resolved);
  const none = el("p", { class: "hint" });
  const direct = el("ul", { "aria-label": "Direct threads" });
  const start = iconButton("plus", "New direct thread", () => openNewDirectDialog(workspace));
  const heading = el("div", { class: "section-head" }, el("h2", {}, "Direct"), start);
  const more = button("row more", showMore, icon("down"), "Show more threads");
  const parts = [none, pinned, open, fold, more, heading, direct];
  const element = el("div", { class: "thread-list" }, ...parts);
  /** @type {Map<string, {state: string, item: HTMLElement}>} */
  let rows = new Map();

  /** @param {Thread} thread */
  function listOf({ id, resolved: isResolved, memberIds }) {
    const mark = marks.of(id);
    // News brings a resolved thread back into sight until it has been read.
    const hasNews = (mark.unread > 0 && !mark.muted) || mark.mentions > 0;
    return mark.pinned ? pinned : isResolved && !hasNews ? resolved : memberIds ? direct : open;
  }

  /** @param {Thread} thread */
  function rowOf(thread) {
    const { pinned, muted, unread, mentions } = marks.of(thread.id);
    const standing = { pinned, muted, unread, mentions };
    const state = JSON.stringify([thread, titleOf(workspace, thread), standing]);
    const kept = rows.get(thread.id);
    return kept?.state === state ? kept : { state, item: row(workspace, thread, standing) };
  }

  function draw() {
    const focused = element.querySelector("a:focus")?.getAttribute("href");
    const all = recent.all();
    rows = new Map(all.map((thread) => [thread.id, rowOf(thread)]));
    for (const list of [pinned, open, resolved, direct]) {
      const own = all.filter((thread) => listOf(thread) === list);
      arrange(
        list,
        own.flatMap(({ id }) => rows.get(id)?.item ?? []),
      );
      list.hidden = own.length === 0;
    }
    fold.hidden = resolved.hidden;
    more.hidden = recent.next.value === null;
    summary.textContent = `Resolved · ${resolved.children.length}${more.hidden ? "" : "+"}`;
    const next = holds(role.value, "member") ? "Start one with +." : "Ask a member to start one.";
    none.hidden = !more.hidden || all.some(({ memberIds }) => !memberIds);
    fill(none, !none.hidden && `None yet. ${next}`);
    start.hidden = !holds(role.value, "member");
    heading.hidden = start.hidden && direct.hidden;
    markCurrent();
    // Someone else's message must not take the keyboard from this reader.
    [...element.querySelectorAll("a")].find((link) => link.pathname === focused)?.focus();
  }

  async function showMore() {
    const shown = new Set(element.querySelectorAll("a"));
    await attempt("No more threads were shown", () => recent.showMore());
    // Rows are in the order of their threads' making, so the new ones may be anywhere.
    const added = [...element.querySelectorAll("a")].filter((link) => !shown.has(link));
    if ([more, document.body].some((it) => it === document.activeElement)) {
      added.find((link) => link.checkVisibility())?.focus();
    }
  }

  function markCurrent() {
    for (const link of element.querySelectorAll("a")) {
      link.ariaCurrent = `${location.pathname}/`.startsWith(`${link.pathname}/`) ? "page" : null;
    }
  }

  threads.watch(draw, api.lifetime);
  members.watch(draw, api.lifetime);
  marks.changes.listen(draw, api.lifetime);
  recent.next.onChange(draw, api.lifetime);
  role.onChange(draw, api.lifetime);
  place.onChange(markCurrent, api.lifetime);
  return element;
}

/**
 * @param {Workspace} workspace
 * @param {Thread} thread
 * @param {Pick<Mark, "pinned" | "muted" | "unread" | "mentions">} standing
 */
function row(workspace, thread, { pinned, muted, unread, mentions }) {
  const notes = [thread.private && "private", thread.resolved && "resolved", muted && "muted"];
  const said = notes.filter(Boolean).join(", ");
  const isUnread = unread > 0 && !muted;
  const look = `row${isUnread ? " unread" : ""}${muted ? " muted" : ""}`;
  const title = titleOf(workspace, thread);
  const link = el(
    "a",
    { class: look, href: paths.thread(thread.id), title },
    icon(thread.private ? "lock" : thread.resolved ? "check" : pinned ? "pin" : "thread"),
    words(title, "clipped"),
    said && el("span", { class: "unseen" }, `(${said})`),
    muted && icon("mute"),
    mentions > 0 && countBadge(mentions, mentions === 1 ? "mention" : "mentions", "urgent at"),
    isUnread && countBadge(unread, "unread"),
  );
  const menu = menuButton("Thread options", () => threadCommands(workspace, thread));
  // The keyboard has the same menu in the thread's header, and the list stays quick to tab through.
  menu.tabIndex = -1;
  return el("li", {}, link, menu);
}
