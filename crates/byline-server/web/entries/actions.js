/** @import { Entry } from "byline-api" */
/** @import { IconName } from "../page/icon.js" */
/** @import { ThreadView } from "../threads/page.js" */
import { markHelpful, openComplaintDialog } from "../feedback/give.js";
import { holds } from "../members/roles.js";
import { askToDelete, mayDelete, mayEdit } from "../messages/editing.js";
import { addReaction } from "../messages/reactions.js";
import { openSideThread } from "../messages/side-threads.js";
import { iconButton } from "../page/controls.js";
import { copyable } from "../page/copyable.js";
import { attempt, openDialog } from "../page/dialog.js";
import { el, fill } from "../page/dom.js";
import { menuButton } from "../page/menu.js";
import { paths } from "../page/router.js";
import { openRedactDialog } from "../redaction/dialog.js";
import { rowWords } from "../redaction/things.js";
import { askPrivatelyAbout, mayAskPrivately } from "../threads/direct.js";
import { isNews } from "../threads/marks.js";
import { mayShare, openShareDialog } from "./share.js";
import { openWhy } from "./why.js";

/** @typedef {(entry: Entry, view: ThreadView) => boolean} Test */
/** @typedef {(entry: Entry, view: ThreadView, opener: HTMLElement) => void} Act */
/** @typedef {[icon: IconName, label: string, applies: Test, act: Act]} Action */

/** @type {Test} */
const mayAnswer = ({ payload }, { access }) => payload.type === "chat" && access.mayPost.value;

/** @type {Test} A side thread's message is shown above it, and belongs to another thread. */
const isHere = ({ threadId }, { thread }) => threadId === thread.id;

/** @type {Test} */
const mayBranch = (entry, view) => {
  return mayAnswer(entry, view) && !view.thread.rootEntryId && !view.thread.runId;
};

/** @type {Test} */
const mayRedact = (entry, { workspace, access }) => {
  return Boolean(rowWords(entry)) && access.isEditor.value && holds(workspace.role.value, "admin");
};

/** @type {Test} */
const mayAskAbout = ({ payload }, view) => payload.type === "chat" && mayAskPrivately(view);

/** @type {Test} */
const mayUnread = (entry, view) => isHere(entry, view) && isNews(entry, view.workspace.me.id);

/** @type {Action[]} These have a button each. */
const QUICK = [
  ["smile", "React", mayAnswer, addReaction],
  ["thread", "Reply in a side thread", mayBranch, openSideThread],
  ["reply", "Reply", (it, view) => mayAnswer(it, view) && isHere(it, view), reply],
  ["proposal", "Edit", mayEdit, ({ id }, view) => view.editing.send(id)],
  ["share", "Share", mayShare, share],
];

/** @type {Action[]} */
const IN_MENU = [
  ["link", "Copy link", () => true, copyLink],
  ["inbox", "Mark unread", mayUnread, ({ seq }, view) => view.unread.send(seq)],
  ["lock", "Ask privately", mayAskAbout, askPrivatelyAbout],
  ["thumbUp", "Helpful", mayAnswer, markHelpful],
  ["thumbDown", "Not helpful", mayAnswer, openComplaintDialog],
  ["shield", "Why this happened", () => true, (entry, view) => openWhy(view.workspace, entry)],
  ["redact", "Delete", mayDelete, askToDelete],
  ["redact", "Redact", mayRedact, redactRow],
];

/**
 * What the reader can do with an entry. It shows under the pointer, and with the focus.
 * @param {Entry} entry
 * @param {ThreadView} view
 */
export function entryActions(entry, view) {
  const element = el("div", { class: "entry-actions" });

  /** @param {Action[]} actions */
  function offered(actions) {
    return actions
      .filter(([, , applies]) => applies(entry, view))
      .map(([icon, label, , act]) => ({ icon, label, run: () => act(entry, view, element) }));
  }

  function draw() {
    const buttons = offered(QUICK).map(({ icon, label, run }) => iconButton(icon, label, run));
    const more = menuButton("More", () => offered(IN_MENU));
    fill(element, ...buttons, more);
  }

  view.workspace.role.onChange(draw, view.lifetime);
  view.access.mayPost.watch(draw, view.lifetime);
  return element;
}

/** @type {Act} */
function reply({ id }, view) {
  view.reply.send(id);
}

/** @param {Entry} entry */
async function copyLink({ id, threadId }) {
  const value = location.origin + paths.entry(threadId ?? "", id);
  try {
    await navigator.clipboard.writeText(value);
  } catch {
    // Browsers give no clipboard to a page on plain HTTP.
    openDialog("Copy link", copyable(value));
  }
}

/** @type {(entry: Entry, view: ThreadView) => Promise<void>} */
function share(entry, view) {
  return attempt("It was not shared", () => openShareDialog(entry, view));
}

/** @type {Act} */
function redactRow(entry, { workspace, stretch }) {
  const words = rowWords(entry, stretch.rowOf(entry));
  if (words) {
    openRedactDialog(workspace, words);
  }
}
