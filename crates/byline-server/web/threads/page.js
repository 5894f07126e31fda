/** @import { Thread } from "byline-api" */
/** @import { Page } from "../workspace/routes.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
/** @import { Access } from "./access.js" */
import { Ratings } from "../feedback/ratings.js";
import { Messages } from "../messages/standing.js";
import { el } from "../page/dom.js";
import { Channel, Live } from "../page/live.js";
import { followAccess } from "./access.js";
import { composer } from "./composer.js";
import { titleOf } from "./direct.js";
import { threadHeader } from "./header.js";
import { Stretch } from "./stretch.js";
import { Timeline } from "./timeline.js";
import { typingLine } from "./typing.js";
import { unsentList } from "./unsent.js";

/**
 * One visit to a thread: what each part of its page is drawn from.
 * @typedef {object} ThreadView
 * @property {Workspace} workspace
 * @property {Thread} thread
 * @property {Live<string>} title
 * @property {Access} access
 * @property {Stretch} stretch
 * @property {Messages} messages
 * @property {Ratings} ratings
 * @property {Channel<string>} reply The id of a message that the reader chooses to reply to.
 * @property {Channel<string>} editing The id of one that they begin to edit. Empty when they stop.
 * @property {Channel<number>} unread The seq of one that they mark unread.
 * @property {Channel<string>} returned The text of one whose sending they cancel.
 * @property {Live<{turnId: string, call: number}[]>} unanswered The calls whose cards have said
 *   that they got no answer. Their traces alone would read as failures.
 * @property {Live<string[]>} steered The ids of the messages that a run has given to its agent.
 * @property {AbortSignal} lifetime
 */

/**
 * @param {Workspace} workspace
 * @param {AbortSignal} lifetime
 * @param {string} id
 * @param {string} [entryId] The entry to open at.
 * @returns {Promise<Page>}
 */
export async function threadPage(workspace, lifetime, id, entryId) {
  const { threads, marks } = workspace;
  const thread = await threads.load(id);
  const [access] = await Promise.all([
    followAccess(workspace, thread, lifetime),
    // The tab keeps current only the marks of the sidebar's threads.
    !marks.chosen().includes(id) && marks.load([id]),
  ]);
  const title = new Live("");
  threads.watch(() => title.set(titleOf(workspace, threads.get(id) ?? thread)), lifetime);

  /** @type {ThreadView} */
  const view = {
    workspace,
    thread,
    title,
    access,
    stretch: new Stretch(),
    messages: new Messages(workspace.api),
    ratings: new Ratings(),
    reply: new Channel(),
    editing: new Channel(),
    unread: new Channel(),
    returned: new Channel(),
    unanswered: new Live(/** @type {ThreadView["unanswered"]["value"]} */ ([])),
    steered: new Live(/** @type {string[]} */ ([])),
    lifetime,
  };
  const timeline = new Timeline(view);
  await timeline.open(entryId);
  const writing = composer(view, () => timeline.showLatest());
  const giveBack = (/** @type {string} */ text) => view.returned.send(text);
  const unsent = unsentList(workspace, lifetime, { threadId: id, giveBack });
  const element = el(
    "div",
    { class: "thread" },
    threadHeader(view),
    timeline.element,
    el("div", { class: "thread-foot" }, typingLine(view), unsent, writing),
  );
  return { title, element };
}
