/** @import { Entry } from "byline-api" */
/** @import { IconName } from "../page/icon.js" */
/** @import { ThreadView } from "../threads/page.js" */
import { markHelpful, openComplaintDialog } from "../feedback/give.js";
import { holds } from "../members/roles.js";
import { iconButton } from "../page/controls.js";
import { attempt } from "../page/dialog.js";
import { el, fill } from "../page/dom.js";
import { openRedactDialog } from "../redaction/dialog.js";
import { rowWords } from "../redaction/things.js";
import { askPrivatelyAbout, mayAskPrivately } from "../threads/direct.js";
import { mayShare, openShareDialog } from "./share.js";

/**
 * @typedef {object} Action
 * @property {IconName} icon
 * @property {string} label
 * @property {(entry: Entry, view: ThreadView) => boolean} applies
 * @property {(entry: Entry, view: ThreadView) => void} act
 */

/** @type {Action["applies"]} */
const mayAnswer = ({ payload }, { access }) => payload.type === "chat" && access.mayPost.value;

/** @type {Action["applies"]} */
const mayRedact = (entry, { workspace, access }) => {
  return Boolean(rowWords(entry)) && access.mayPost.value && holds(workspace.role.value, "admin");
};

/** @type {Action["applies"]} */
const mayAskAbout = ({ payload }, view) => payload.type === "chat" && mayAskPrivately(view);

/** @type {Action[]} */
const ACTIONS = [
  { icon: "reply", label: "Reply", applies: mayAnswer, act: ({ id }, view) => view.reply.send(id) },
  { icon: "lock", label: "Ask privately", applies: mayAskAbout, act: askPrivatelyAbout },
  { icon: "share", label: "Share", applies: mayShare, act: share },
  { icon: "thumbUp", label: "Helpful", applies: mayAnswer, act: markHelpful },
  { icon: "thumbDown", label: "Not helpful", applies: mayAnswer, act: openComplaintDialog },
  { icon: "redact", label: "Redact", applies: mayRedact, act: redactRow },
];

/**
 * What the reader can do with an entry. It shows under the pointer, and with the focus.
 * @param {Entry} entry
 * @param {ThreadView} view
 */
export function entryActions(entry, view) {
  const element = el("div", { class: "entry-actions" });

  function draw() {
    const offered = ACTIONS.filter(({ applies }) => applies(entry, view));
    const buttons = offered.map(({ icon, label, act }) => {
      return iconButton(icon, label, () => act(entry, view));
    });
    fill(element, ...buttons);
  }

  view.workspace.role.onChange(draw, view.lifetime);
  view.access.mayPost.watch(draw, view.lifetime);
  return element;
}

/** @type {(entry: Entry, view: ThreadView) => Promise<void>} */
function share(entry, view) {
  return attempt("It was not shared", () => openShareDialog(entry, view));
}

/** @type {Action["act"]} */
function redactRow(entry, { workspace, stretch }) {
  const words = rowWords(entry, stretch.rowOf(entry));
  if (words) {
    openRedactDialog(workspace, words);
  }
}
