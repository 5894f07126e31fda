/** @import { Cause, Entry } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { explain } from "../api/problem.js";
import { avatar } from "../members/avatar.js";
import { findCredited, memberOf } from "../members/credit.js";
import { openDialog } from "../page/dialog.js";
import { el, fill, words } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { whenClosed } from "../page/modal.js";
import { paths } from "../page/router.js";
import { moment } from "../page/time.js";
import { onRedaction } from "../redaction/facts.js";
import { stamp } from "./stamp.js";
import { namedIn, pageOf, sentence } from "./sentences.js";

const EXCERPT = 300;

/**
 * Shows an entry and its causes, back to the person, schedule or webhook that began it.
 * @param {Workspace} workspace
 * @param {Pick<Entry, "id">} entry
 */
export function openWhy(workspace, { id }) {
  const body = el("div", {}, el("p", { class: "waiting" }, "Following the causes…"));
  const dialog = openDialog("Why this happened", body);
  const open = new AbortController();
  dialog.classList.add("why");
  whenClosed(dialog, () => open.abort());
  // Reads take turns, so that an old answer never replaces a newer one.
  let drawing = drawCauses(workspace, id, body);
  const redraw = () => (drawing = drawing.then(() => drawCauses(workspace, id, body)));
  onRedaction(workspace.stream, redraw, open.signal);
  return drawing;
}

/**
 * @param {Workspace} workspace
 * @param {string} id
 * @param {HTMLElement} body
 */
async function drawCauses(workspace, id, body) {
  try {
    const { items } = await workspace.api.get(`/entries/${id}/why`);
    const entries = items.flatMap(({ entry }) => entry ?? []);
    await findCredited(workspace, [...entries, ...entries.flatMap(namedIn)]);
    const links = items.map((cause, index) => {
      return link(workspace, cause, role(index, items.length));
    });
    fill(body, el("ol", { class: "causes" }, ...links));
  } catch (error) {
    fill(body, el("p", { class: "problem", role: "alert" }, explain(error)));
  }
}

/**
 * @param {number} index
 * @param {number} count
 */
function role(index, count) {
  if (index === 0) {
    return count === 1 ? "Nothing earlier caused this entry" : "This entry";
  }
  return index === count - 1 ? "It all began with" : "Because";
}

/**
 * @param {Workspace} workspace
 * @param {Cause} cause
 * @param {string} label
 */
function link(workspace, { entry, authority }, label) {
  const caption = el("p", { class: "caption" }, label);
  if (!entry) {
    const lock = el("span", { class: "avatar" }, icon("lock"));
    const note = el("p", { class: "absent" }, "Something that you may not see.");
    return el("li", {}, lock, el("div", {}, caption, note));
  }
  const href = pageOf(entry) || (entry.threadId && paths.entry(entry.threadId, entry.id));
  const time = href ? el("a", { href }, moment(entry.ts)) : moment(entry.ts);
  return el(
    "li",
    {},
    avatar(memberOf(workspace, entry.authorId)),
    el(
      "div",
      {},
      caption,
      el("p", { class: "byline" }, ...stamp(workspace, entry), time),
      gist(workspace, entry),
      el("p", { class: "authority" }, icon("shield"), words(authority ?? "")),
    ),
  );
}

/**
 * @param {Workspace} workspace
 * @param {Entry} entry
 */
function gist(workspace, entry) {
  const { type, text, attachments, shared } = entry.payload;
  if (type === "redacted") {
    return el("p", { class: "box absent" }, "This was deleted.");
  }
  if (!type.startsWith("signal.") && typeof text === "string" && text) {
    const excerpt = text.length > EXCERPT ? `${text.slice(0, EXCERPT)}…` : text;
    const label = shared ? el("span", { class: "hint" }, "A bot's answer, shared: ") : null;
    return el("p", { class: "box" }, label, words(excerpt));
  }
  const wordless = attachments ? "sent files" : "sent a message with no words";
  const phrase = type === "chat" ? [wordless] : sentence(workspace, entry);
  return el("p", { class: "fact" }, el("span", { class: "phrase" }, ...phrase));
}
