/** @import { Thread } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { holds } from "../members/roles.js";
import { iconButton } from "../page/controls.js";
import { arrange, el } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { menuButton } from "../page/menu.js";
import { paths, place } from "../page/router.js";
import { threadCommands } from "./commands.js";
import { openNewThreadDialog } from "./create.js";
import { openNewDirectDialog } from "./direct.js";
import { standingOf, threadRow } from "./standing.js";

const BY_TITLE = new Intl.Collator(undefined, { numeric: true });

/**
 * @param {string} title
 * @param {HTMLElement} [tool]
 */
function section(title, tool) {
  const list = el("ul", { "aria-label": title });
  return { list, head: el("div", { class: "section-head" }, el("h2", {}, title), tool) };
}

/**
 * What is pinned, the joined channels, direct messages and side threads, and the resolved, folded.
 * @param {Workspace} workspace
 */
export function threadList(workspace) {
  const { api, members, threads, joined, marks, presence, role } = workspace;
  const create = iconButton("plus", "New channel", () => openNewThreadDialog(workspace));
  const start = iconButton("plus", "New direct message", () => openNewDirectDialog(workspace));
  const pinned = section("Pinned");
  const channels = section("Channels", create);
  const directs = section("Direct messages", start);
  const sides = section("Side threads");
  const resolved = { list: el("ul", { "aria-label": "Resolved" }), head: el("summary") };
  const fold = el("details", {}, resolved.head, resolved.list);
  const browse = el(
    "a",
    { class: "row more", href: paths.channels },
    icon("search"),
    "Browse channels",
  );
  const element = el(
    "div",
    { class: "thread-list" },
    ...[pinned.head, pinned.list, channels.head, channels.list, browse],
    ...[directs.head, directs.list, sides.head, sides.list, fold],
  );
  /** @type {Map<string, {state: string, item: HTMLElement}>} */
  let rows = new Map();

  /** @param {Thread} thread */
  function sectionOf({ id, resolved: isResolved, memberIds, rootEntryId }) {
    const mark = marks.of(id);
    // News brings a resolved thread back into sight until it has been read.
    const hasNews = (mark.unread > 0 && !mark.muted) || mark.mentions > 0;
    const own = rootEntryId ? sides : memberIds ? directs : channels;
    return mark.pinned ? pinned : isResolved && !hasNews ? resolved : own;
  }

  /** @param {Thread} thread */
  function rowOf(thread) {
    const standing = standingOf(workspace, thread);
    const state = JSON.stringify(standing);
    const kept = rows.get(thread.id);
    if (kept?.state === state) {
      return kept;
    }
    const menu = menuButton("Thread options", () => threadCommands(workspace, thread));
    // The keyboard has the same menu in the thread's header, and the list stays quick to tab through.
    menu.tabIndex = -1;
    return { state, item: el("li", {}, threadRow(standing), menu) };
  }

  function draw() {
    const focused = element.querySelector("a:focus")?.getAttribute("href");
    const all = joined.all().sort((a, b) => BY_TITLE.compare(a.title, b.title));
    rows = new Map(all.map((thread) => [thread.id, rowOf(thread)]));
    for (const part of [pinned, channels, directs, sides, resolved]) {
      const own = all.filter((thread) => sectionOf(thread) === part);
      if (part === directs || part === sides) {
        own.sort((a, b) => marks.of(b.id).lastSeq - marks.of(a.id).lastSeq);
      }
      arrange(
        part.list,
        own.flatMap(({ id }) => rows.get(id)?.item ?? []),
      );
      part.list.hidden = part.head.hidden = own.length === 0;
    }
    fold.hidden = resolved.list.hidden;
    resolved.head.textContent = `Resolved · ${resolved.list.children.length}`;
    create.hidden = start.hidden = !holds(role.value, "member");
    channels.head.hidden = false;
    directs.head.hidden &&= start.hidden;
    markCurrent();
    // Someone else's message must not take the keyboard from this reader.
    [...element.querySelectorAll("a")].find((link) => link.pathname === focused)?.focus();
  }

  function markCurrent() {
    for (const link of element.querySelectorAll("a")) {
      link.ariaCurrent = `${location.pathname}/`.startsWith(`${link.pathname}/`) ? "page" : null;
    }
  }

  threads.watch(draw, api.lifetime);
  members.watch(draw, api.lifetime);
  marks.changes.listen(draw, api.lifetime);
  presence.changes.listen(draw, api.lifetime);
  role.onChange(draw, api.lifetime);
  place.onChange(markCurrent, api.lifetime);
  return element;
}
