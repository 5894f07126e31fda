/** @import { Thread } from "byline-api" */
/** @import { Child } from "../page/dom.js" */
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
import { threadItems } from "./standing.js";

/** In a longer list, what has news comes first. */
const ALL_IN_SIGHT = 8;
const BY_TITLE = new Intl.Collator(undefined, { numeric: true });

/**
 * @param {string} title
 * @param {string} look
 * @param {Child} [tool]
 * @param {Child} [foot]
 */
function section(title, look, tool, foot) {
  const list = el("ul", { "aria-label": title });
  const head = el("div", { class: "section-head" }, el("h2", {}, title), tool);
  return { list, element: el("div", { class: `pane ${look}` }, head, list, foot) };
}

/**
 * What is pinned, the joined channels, direct messages and side threads, and the resolved, folded.
 * @param {Workspace} workspace
 */
export function threadList(workspace) {
  const { api, members, threads, joined, marks, presence, role } = workspace;
  const create = iconButton("plus", "New channel", () => openNewThreadDialog(workspace));
  const start = iconButton("plus", "New direct message", () => openNewDirectDialog(workspace));
  const browsing = { class: "row more", href: paths.channels };
  const browse = el("a", browsing, icon("search"), "Browse channels");
  const pinned = section("Pinned", "pinned");
  const channels = section("Channels", "channels", create, browse);
  const directs = section("Direct messages", "directs", start);
  const sides = section("Side threads", "sides");
  const [summary, folded] = [el("summary"), el("ul", { "aria-label": "Resolved" })];
  const resolved = { list: folded, element: el("details", {}, summary, folded) };
  const parts = [pinned, channels, directs, sides, resolved];
  const element = el("div", { class: "thread-list" }, ...parts.map((part) => part.element));
  const itemsOf = threadItems(workspace, optionsOf);
  /** @type {Set<string>} Those that have news, and the open one if it had. */
  let raised = new Set();
  /** @type {string | undefined} The address whose row was last brought into sight. */
  let sighted;

  /** @param {string} id */
  function hasNews(id) {
    const { unread, muted, mentions } = marks.of(id);
    return (unread > 0 && !muted) || mentions > 0;
  }

  /** @param {Thread} thread */
  function sectionOf({ id, resolved: isResolved, memberIds, rootEntryId }) {
    const own = rootEntryId ? sides : memberIds ? directs : channels;
    // News brings a resolved thread back into sight until it has been read.
    return marks.of(id).pinned ? pinned : isResolved && !hasNews(id) ? resolved : own;
  }

  /** @param {Thread} thread */
  function optionsOf(thread) {
    const menu = menuButton("Thread options", () => threadCommands(workspace, thread));
    // The keyboard has the same menu in the thread's header, and the list stays quick to tab through.
    menu.tabIndex = -1;
    return menu;
  }

  function draw() {
    const focused = element.querySelector("a:focus")?.getAttribute("href");
    const all = joined.all().sort((a, b) => BY_TITLE.compare(a.title, b.title));
    const rows = itemsOf(all);
    const stays = (/** @type {string} */ id) => raised.has(id) && place.value.includes(id);
    raised = new Set([...rows.keys()].filter((id) => hasNews(id) || stays(id)));
    for (const part of parts) {
      const own = all.filter((thread) => sectionOf(thread) === part);
      if (part === directs || part === sides) {
        own.sort((a, b) => marks.of(b.id).lastSeq - marks.of(a.id).lastSeq);
      } else if (own.length > ALL_IN_SIGHT) {
        own.sort((a, b) => Number(raised.has(b.id)) - Number(raised.has(a.id)));
      }
      arrange(
        part.list,
        own.flatMap(({ id }) => rows.get(id) ?? []),
      );
      part.list.hidden = part.element.hidden = own.length === 0;
    }
    summary.textContent = `Resolved · ${resolved.list.children.length}`;
    create.hidden = start.hidden = !holds(role.value, "member");
    channels.element.hidden = false;
    directs.element.hidden &&= start.hidden;
    markCurrent();
    // Someone else's message must not take the keyboard from this reader.
    [...element.querySelectorAll("a")].find((link) => link.pathname === focused)?.focus();
  }

  function markCurrent() {
    for (const link of element.querySelectorAll("a")) {
      link.ariaCurrent = `${location.pathname}/`.startsWith(`${link.pathname}/`) ? "page" : null;
    }
    const current = element.querySelector("[aria-current]");
    const address = current?.getAttribute("href") ?? undefined;
    if (address !== sighted) {
      sighted = address;
      // At the first drawing, the list is not yet on the page.
      requestAnimationFrame(() => current?.scrollIntoView({ block: "nearest" }));
    }
  }

  threads.watch(draw, api.lifetime);
  members.watch(draw, api.lifetime);
  marks.changes.listen(draw, api.lifetime);
  presence.changes.listen(draw, api.lifetime);
  role.onChange(draw, api.lifetime);
  place.onChange(draw, api.lifetime);
  return element;
}
