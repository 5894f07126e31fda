// A thread in one line, with what is new in it for the reader.

/** @import { Thread } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { avatar } from "../members/avatar.js";
import { countBadge } from "../page/controls.js";
import { el, words } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { paths } from "../page/router.js";
import { titleOf } from "./direct.js";

/**
 * All that a thread's line is drawn from.
 * @param {Workspace} workspace
 * @param {Thread} thread
 */
function standingOf(workspace, thread) {
  const { me, members, marks, presence } = workspace;
  const { muted, unread, mentions } = marks.of(thread.id);
  const [otherId = "", ...more] = thread.memberIds?.filter((id) => id !== me.id) ?? [];
  const other = more.length === 0 && !thread.rootEntryId ? members.get(otherId) : undefined;
  const isHere = Boolean(other && presence.active.has(otherId));
  return { thread, title: titleOf(workspace, thread), other, isHere, muted, unread, mentions };
}

/** @param {Thread} thread */
export function threadIcon({ rootEntryId, memberIds, resolved, archived, private: isPrivate }) {
  if (archived || resolved) {
    return icon(archived ? "archive" : "check");
  }
  return icon(rootEntryId || memberIds ? "thread" : isPrivate ? "lock" : "channel");
}

/** @param {ReturnType<typeof standingOf>} standing */
function threadRow({ thread, title, other, isHere, muted, unread, mentions }) {
  const isDirect = Boolean(thread.memberIds);
  const notes = [
    thread.private && !isDirect && "private",
    isHere && "here now",
    thread.resolved && "resolved",
    muted && "muted",
  ];
  const said = notes.filter(Boolean).join(", ");
  const isUnread = unread > 0 && !muted;
  const look = `row${isUnread ? " unread" : ""}${muted ? " muted" : ""}${isHere ? " here" : ""}`;
  // All of a direct thread is for its reader, so one count says it.
  const isUrgent = mentions > 0 && !(isDirect && isUnread);
  return el(
    "a",
    { class: look, href: paths.thread(thread.id), title },
    other ? avatar(other) : threadIcon(thread),
    words(title, "clipped"),
    said && el("span", { class: "unseen" }, `(${said})`),
    muted && icon("mute"),
    isUrgent && countBadge(mentions, "for you", "urgent at"),
    isUnread && countBadge(unread, "unread", isDirect ? "urgent" : ""),
  );
}

/**
 * Gives each of some threads a list item, by its id. One that has not changed keeps its item, and
 * so the focus, and a click that has begun.
 * @param {Workspace} workspace
 * @param {(thread: Thread) => HTMLElement} [tool] What stands beside the link.
 */
export function threadItems(workspace, tool) {
  /** @type {Map<string, {state: string, item: HTMLElement}>} */
  let drawn = new Map();

  /** @param {Thread} thread */
  function draw(thread) {
    const standing = standingOf(workspace, thread);
    const [state, kept] = [JSON.stringify(standing), drawn.get(thread.id)];
    return kept?.state === state
      ? kept
      : { state, item: el("li", {}, threadRow(standing), tool?.(thread)) };
  }

  return (/** @type {Thread[]} */ threads) => {
    drawn = new Map(threads.map((thread) => [thread.id, draw(thread)]));
    return new Map([...drawn].map(([id, { item }]) => [id, item]));
  };
}
