/** @import { Attribution, Chat, Entry, Handover, Payload } from "byline-api" */
/** @import { ThreadView } from "../threads/page.js" */
/** @import { Renderer } from "./renderers.js" */
import { attachedFiles } from "../attachments/files.js";
import { ratingChips } from "../feedback/ratings.js";
import { kindBadge } from "../members/avatar.js";
import { nameOf } from "../members/credit.js";
import { editBox, editDraft, mayEdit, openVersions } from "../messages/editing.js";
import { reactionChip } from "../messages/reactions.js";
import { sideThreadLink } from "../messages/side-threads.js";
import { button } from "../page/controls.js";
import { el, fill, words } from "../page/dom.js";
import { localMoment } from "../page/time.js";
import { statusBadge } from "../runs/controls.js";
import { toAgentNote } from "../runs/to-agent.js";
import { threadLink } from "../threads/link.js";
import { principal, signed } from "./byline.js";
import { entryProse } from "./markdown.js";
import { replyLine } from "./reply.js";

/** @type {Record<string, string>} */
const CUTS = {
  length: "the model reached its output cap",
  filter: "the provider's content filter stopped it",
};

/** @param {string} text */
export function plainText(text) {
  return el("p", { class: "text", dir: "auto" }, text);
}

/**
 * It goes outside an answer's box, where no answer's own words can be.
 * @param {Entry} entry
 */
function cutNote({ payload: { cut } }) {
  const cause = CUTS[String(cut)] ?? "the model did not finish";
  return cut ? el("p", { class: "cut" }, el("strong", {}, "Cut short:"), ` ${cause}.`) : null;
}

/** @type {Renderer} */
export function chat(entry, view) {
  const { text = "", replyTo, handover } = /** @type {Payload & Partial<Chat>} */ (entry.payload);
  if (handover && principal(entry.authorId, view).kind === "system") {
    return report(entry, view, handover, text);
  }
  const files = attachedFiles(view.workspace, entry);
  const reply = replyTo && replyLine(view, replyTo);
  const content = standingWords(entry, view, Boolean(files));
  const notes = [cutNote(entry), files, toAgentNote(entry, view), marginalia(entry, view)];
  return signed(entry, view, reply, content, ...notes);
}

/**
 * A message's words as they now stand, or the box that they are being edited in.
 * @param {Entry} entry
 * @param {ThreadView} view
 * @param {boolean} hasFiles
 */
function standingWords(entry, view, hasFiles) {
  const { messages, lifetime } = view;
  const element = el("div", { class: "words" });
  /** @type {string | undefined} */
  let shown;

  function draw() {
    const { editedAt } = messages.get(entry.id) ?? {};
    shown = `${editedAt} ${messages.textOf(entry)}`;
    const edited = editedAt && button("edited", () => openVersions(entry, view), "edited");
    fill(element, (messages.textOf(entry) || !hasFiles) && wordsBox(entry, view), edited);
  }

  function edit() {
    shown = undefined;
    fill(element, editBox(entry, view, stopEditing));
  }

  function stopEditing() {
    draw();
    view.editing.send("");
  }

  messages.changes.listen((id) => {
    const now = id === entry.id && `${messages.get(id)?.editedAt} ${messages.textOf(entry)}`;
    return now && shown !== undefined && shown !== now && draw();
  }, lifetime);
  view.editing.listen((id) => {
    if (id === entry.id) {
      edit();
      element.querySelector("textarea")?.focus();
    }
  }, lifetime);
  (mayEdit(entry, view) && editDraft(entry, view).value ? edit : draw)();
  return element;
}

/** @type {Renderer} */
function wordsBox(entry, view) {
  const { attribution, shared } = /** @type {Payload & Partial<Chat>} */ (entry.payload);
  const body = entryProse(view, entry);
  if (shared) {
    const bot = [
      nameOf(view.workspace, shared.botId),
      " ",
      kindBadge(principal(shared.botId, view)),
    ];
    const label = el("span", {}, "Shared an answer of ", ...bot, ", in its own words");
    const quoted = [el("div", { class: "report-label" }, label), el("blockquote", {}, body)];
    return el("div", { class: "box report" }, ...quoted);
  }
  return attribution
    ? el("div", { class: "box imported" }, body, origin(attribution))
    : el("div", { class: "box" }, body);
}

/**
 * What others have added to a message: reactions, feedback and a side thread.
 * @type {Renderer}
 */
function marginalia(entry, view) {
  const { messages, ratings, lifetime } = view;
  const element = el("div", { class: "tally" });

  function draw() {
    const focused = element.querySelector(":focus")?.getAttribute("data-key");
    const reactions = messages.get(entry.id)?.reactions ?? [];
    const chips = reactions.map((reaction) => reactionChip(entry.id, view, reaction));
    fill(element, ...chips, ...ratingChips(entry, view), sideThreadLink(entry, view));
    const twin = [...element.children].find((it) => it.getAttribute("data-key") === focused);
    if (focused) {
      /** @type {HTMLElement | null} */ (twin ?? element.closest("article"))?.focus();
    }
  }

  messages.changes.listen((id) => id === entry.id && draw(), lifetime);
  ratings.changes.listen((id) => id === entry.id && draw(), lifetime);
  draw();
  return element;
}

/** @type {Renderer} */
export function redacted(entry, view) {
  const note = el("p", { class: "box absent" }, "This was deleted.");
  return signed(entry, view, note, sideThreadLink(entry, view));
}

/**
 * The name is only the importer's claim, so it comes after the words, small and in quotes.
 * @param {Attribution} attribution
 */
function origin({ name, source, ts }) {
  const details = [source, ts && localMoment(ts)].flatMap((detail) => {
    return detail ? [" · ", words(detail)] : [];
  });
  return el("p", { class: "origin" }, "Attributed to “", words(name), "”", ...details);
}

/**
 * The system only carries a report, so the words are quoted as the run's.
 * @param {Entry} entry
 * @param {ThreadView} view
 * @param {Handover} handover
 * @param {string} text
 */
function report(entry, view, { childThreadId, status }, text) {
  const source = threadLink(view, childThreadId, "its thread");
  const label = el(
    "div",
    { class: "report-label" },
    el("span", {}, "Report from the run “", source, text ? "”, in its own words" : "”"),
    statusBadge(status),
  );
  const quoted = text
    ? el("blockquote", {}, plainText(text))
    : el("p", { class: "absent" }, "The run left no report.");
  return signed(
    entry,
    view,
    el("div", { class: "box report" }, label, quoted),
    marginalia(entry, view),
  );
}
