/** @import { RecentThread } from "byline-api" */
/** @import { Open } from "../workspace/routes.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { explain } from "../api/problem.js";
import { holds } from "../members/roles.js";
import { button, emptyState } from "../page/controls.js";
import { attempt } from "../page/dialog.js";
import { el, fill, words } from "../page/dom.js";
import { pageHeader, sheet, tabLinks } from "../page/frame.js";
import { Live } from "../page/live.js";
import { paths } from "../page/router.js";
import { TYPING_PAUSE } from "../search/hits.js";
import { openNewThreadDialog } from "./create.js";
import { threadIcon } from "./standing.js";

/**
 * Whether an entry changes which channels there are, or how they are listed.
 * @param {import("byline-api").Entry} entry
 */
export function changesChannels({ payload }) {
  return /^signal\.thread\.(created|changed|archived)$/.test(payload.type);
}

/** @type {Open} */
export async function channelsPage(workspace, lifetime, archived) {
  const { api, stream, role } = workspace;
  const input = el("input", {
    class: "search-box",
    type: "search",
    placeholder: "Find a channel by its name or description",
    "aria-label": "Find a channel",
  });
  const list = el("ul", { class: "listing channels", "aria-label": "All channels" });
  const foot = el("div", { class: "search-foot", role: "status" });
  const create = button("button primary", () => openNewThreadDialog(workspace), "New channel");
  let shown = new AbortController();
  let timer = 0;

  /** @param {string | null} after */
  async function load(after) {
    if (!after) {
      shown.abort();
      shown = new AbortController();
    }
    const wanted = AbortSignal.any([shown.signal, lifetime]);
    const query = { q: input.value, archived: `${Boolean(archived)}`, limit: "50", after };
    const { items, next } = await api.get("/recent-threads", query);
    if (wanted.aborted) {
      return;
    }
    const rows = items.map((item) => channelRow(workspace, item, wanted));
    fill(list, ...(after ? list.children : []), ...rows);
    fill(
      foot,
      next && button("button", () => reload(next), "Show more"),
      list.children.length === 0 && noChannels(input.value, archived),
    );
  }

  /** @param {string | null} after */
  function reload(after = null) {
    return load(after).catch((error) => fill(foot, el("p", { class: "problem" }, explain(error))));
  }

  function reloadSoon() {
    clearTimeout(timer);
    timer = setTimeout(() => lifetime.aborted || reload(), TYPING_PAUSE);
  }

  input.addEventListener("input", reloadSoon);
  stream.entries.listen((entries) => entries.some(changesChannels) && reloadSoon(), lifetime);
  stream.access.listen(reloadSoon, lifetime);
  role.watch((now) => (create.hidden = !holds(now, "member")), lifetime);
  await load(null);
  const archive = `${paths.channels}/archived`;
  const tabs = tabLinks(
    "Channels",
    [
      [paths.channels, "Current"],
      [archive, "Archived"],
    ],
    archived ? archive : paths.channels,
  );
  const bars = [pageHeader({ title: "Channels" }, create), tabs];
  return { title: new Live("Channels"), element: sheet(bars, input, list, foot) };
}

/**
 * @param {string} query
 * @param {string} [archived]
 */
function noChannels(query, archived) {
  if (query) {
    return emptyState("No channel matches", "Try fewer letters.");
  }
  return archived
    ? emptyState("Nothing is archived", "To put a channel away, open it and choose Archive.")
    : emptyState("No channels yet", "A member can start the first with New channel.");
}

/**
 * @param {Workspace} workspace
 * @param {RecentThread} listed
 * @param {AbortSignal} lifetime
 */
export function channelRow({ marks }, { thread, mark }, lifetime) {
  const { id, title, description, archived, isDefault } = thread;
  let joined = mark?.joined;
  const isJoined = () => (joined = marks.has(id) ? marks.of(id).joined : joined);
  const change = () => marks.change(id, { joined: !isJoined() });
  const toggle = button("button small", () => attempt("Nothing was changed", change));

  function draw() {
    toggle.textContent = isJoined() ? "Leave" : "Join";
    toggle.ariaLabel = `${toggle.textContent} ${title}`;
    toggle.classList.toggle("primary", !isJoined());
  }

  marks.changes.listen(draw, lifetime);
  draw();
  const link = el(
    "a",
    { href: paths.thread(id) },
    threadIcon(thread),
    el(
      "span",
      { class: "listing-title" },
      words(title, "clipped"),
      thread.private && el("span", { class: "unseen" }, "(private)"),
      isDefault && el("span", { class: "badge" }, "default"),
    ),
    description && words(description, "hint clipped"),
  );
  return el("li", {}, link, mark && !archived && toggle);
}
