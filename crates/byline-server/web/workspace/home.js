/** @import { InboxItem } from "byline-api" */
/** @import { Page } from "./routes.js" */
/** @import { Workspace } from "./workspace.js" */
import { follow } from "../api/follow.js";
import { ignoreProblem } from "../api/problem.js";
import { mayDismiss } from "../inbox/items.js";
import { inboxRow } from "../inbox/page.js";
import { findCredited } from "../members/credit.js";
import { openInviteDialog } from "../members/invite.js";
import { holds } from "../members/roles.js";
import { button, emptyState } from "../page/controls.js";
import { drawnOnce, el, fill } from "../page/dom.js";
import { listSection, pageHeader, sheet } from "../page/frame.js";
import { Live } from "../page/live.js";
import { paths, slug } from "../page/router.js";
import { changesChannels, channelRow } from "../threads/browse.js";
import { openNewThreadDialog } from "../threads/create.js";
import { threadItems } from "../threads/standing.js";
import { unsentList } from "../threads/unsent.js";

const MOST_ITEMS = 5;
const MOST_SUGGESTED = 5;

/**
 * What is new for the reader: in their inbox, and in the threads that they have joined.
 * @param {Workspace} workspace
 * @param {AbortSignal} lifetime
 * @returns {Promise<Page>}
 */
export async function homePage(workspace, lifetime) {
  const { api, stream, threads, marks, joined, inbox, role, lockout } = workspace;
  const decisions = el("a", { class: "verdict warning", href: paths.inbox });
  const forMe = listSection(
    "New for you",
    "inbox",
    el("a", { href: paths.inbox }, "Open the inbox"),
  );
  const unread = listSection("Unread", "unread-threads");
  const toJoin = listSection(
    "Channels to join",
    "listing channels",
    el("a", { href: paths.channels }, "Browse all"),
  );
  const calm = el("div", { class: "home" });
  const itemRow = drawnOnce((/** @type {InboxItem} */ item) => inboxRow(workspace, item, lifetime));
  const threadRows = threadItems(workspace);
  const query = { archived: "false", limit: "20" };
  const read = async () =>
    (await api.get("/recent-threads", query).catch(ignoreProblem))?.items ?? [];
  const active = await follow(stream, lifetime, changesChannels, read);
  let calmState = "";

  async function draw() {
    const waiting = inbox.items.value.filter((item) => !mayDismiss(item)).length;
    decisions.hidden = waiting === 0;
    decisions.textContent = `${waiting} ${waiting === 1 ? "thing waits" : "things wait"} for a decision`;
    const own = joined.all().map((thread) => ({ thread, ...marks.of(thread.id) }));
    const withNews = own.filter(({ unread, muted }) => unread > 0 && !muted);
    withNews.sort((a, b) => b.mentions - a.mentions || b.unread - a.unread);
    unread.show([...threadRows(withNews.map(({ thread }) => thread)).values()]);

    const isCalm = inbox.items.value.length + withNews.length === 0;
    const sizes = [own.length > 0, active.value.length > 0];
    const state = JSON.stringify([isCalm, sizes, role.value, lockout.guardrails.value]);
    if (state !== calmState) {
      calmState = state;
      fill(calm, isCalm && greeting(workspace, own.length > 0, active.value.length > 0));
    }
    const news = () => inbox.items.value.filter(mayDismiss).slice(0, MOST_ITEMS);
    await findCredited(workspace, news());
    forMe.show(news().map(itemRow));
  }

  active.watch((items) => {
    const others = items.filter(({ mark }) => !mark?.joined).slice(0, MOST_SUGGESTED);
    toJoin.show(others.map((item) => channelRow(workspace, item, lifetime)));
    void draw();
  }, lifetime);
  threads.watch(draw, lifetime);
  marks.changes.listen(draw, lifetime);
  inbox.onChange(draw, lifetime);
  lockout.guardrails.onChange(draw, lifetime);
  role.onChange(draw, lifetime);
  const parts = [
    unsentList(workspace, lifetime),
    calm,
    decisions,
    forMe.element,
    unread.element,
    toJoin.element,
  ];
  return { title: new Live(slug), element: sheet([pageHeader({ title: "Home" })], ...parts) };
}

/**
 * @param {Workspace} workspace
 * @param {boolean} hasJoined
 * @param {boolean} hasChannels
 */
function greeting(workspace, hasJoined, hasChannels) {
  const { me, role, lockout } = workspace;
  if (lockout.guardrails.value) {
    return emptyState("The threads are hidden", "Remove the guardrail to see them.");
  }
  const mayCreate = holds(role.value, "member");
  const first = mayCreate
    ? "A channel is where people, bots and coding agents work together. Start the first one."
    : "There is nothing to read yet. Ask a member to start a channel, or to add you to one.";
  const next = hasChannels ? "Join a channel, and what is new in it will be here." : first;
  return emptyState(
    `Welcome, ${me.name}`,
    hasJoined ? "Nothing is new for you." : next,
    mayCreate && button("button primary", () => openNewThreadDialog(workspace), "Start a channel"),
    holds(role.value, "admin") &&
      button("button", () => openInviteDialog(workspace), "Invite someone"),
  );
}
