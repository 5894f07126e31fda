/** @import { Entry } from "byline-api" */
/** @import { IconName } from "../page/icon.js" */
/** @import { ThreadView } from "../threads/page.js" */
import { markHelpful, openComplaintDialog } from "../feedback/give.js";
import { holds } from "../members/roles.js";
import { iconButton } from "../page/controls.js";
import { openFormDialog } from "../page/dialog.js";
import { el, fill } from "../page/dom.js";
import { field } from "../page/form.js";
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
const mayRedact = ({ payload }, { workspace, access }) => {
  const hasWords = payload.type === "chat" || (payload.type.startsWith("pi.") && "text" in payload);
  return hasWords && access.mayPost.value && holds(workspace.role.value, "admin");
};

/** @type {Action["applies"]} */
const mayAskAbout = ({ payload }, view) => payload.type === "chat" && mayAskPrivately(view);

/** @type {Action[]} */
const ACTIONS = [
  { icon: "reply", label: "Reply", applies: mayAnswer, act: ({ id }, view) => view.reply.send(id) },
  { icon: "lock", label: "Ask privately", applies: mayAskAbout, act: askPrivatelyAbout },
  { icon: "share", label: "Share", applies: mayShare, act: openShareDialog },
  { icon: "thumbUp", label: "Helpful", applies: mayAnswer, act: markHelpful },
  { icon: "thumbDown", label: "Not helpful", applies: mayAnswer, act: openComplaintDialog },
  { icon: "redact", label: "Redact", applies: mayRedact, act: openRedactDialog },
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

/** @type {Action["act"]} */
function openRedactDialog(entry, { workspace, stretch }) {
  // A run's output is many entries, which the reader sees as one.
  const left = [...stretch.rowOf(entry)];
  const reason = el("input", { autocomplete: "off", dir: "auto" });

  async function redact() {
    for (const { id } of [...left]) {
      await workspace.api.post(`/entries/${id}/redact`, { reason: reason.value || undefined });
      // Pressing again after a failure goes on from there.
      left.shift();
    }
  }

  openFormDialog(
    "Redact this entry",
    "Redact for good",
    redact,
    el(
      "p",
      {},
      "Its words and files are erased for everyone, and cannot be brought back. Its byline stays.",
    ),
    field("Reason", reason, "Optional. It is shown in the thread."),
  );
}
