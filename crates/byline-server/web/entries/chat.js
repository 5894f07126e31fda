/** @import { Attribution, Chat, Entry, Handover, Payload } from "byline-api" */
/** @import { ThreadView } from "../threads/page.js" */
/** @import { Renderer } from "./renderers.js" */
import { attachedFiles } from "../attachments/files.js";
import { tally } from "../feedback/ratings.js";
import { kindBadge } from "../members/avatar.js";
import { nameOf } from "../members/credit.js";
import { el, words } from "../page/dom.js";
import { localMoment } from "../page/time.js";
import { statusBadge } from "../runs/controls.js";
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
  const {
    text = "",
    replyTo,
    attribution,
    handover,
    shared,
  } = /** @type {Payload & Partial<Chat>} */ (entry.payload);
  if (handover && principal(entry.authorId, view).kind === "system") {
    return report(entry, view, handover, text);
  }
  const body = entryProse(view.workspace, entry);
  if (shared) {
    const bot = [
      nameOf(view.workspace, shared.botId),
      " ",
      kindBadge(principal(shared.botId, view)),
    ];
    const label = el("span", {}, "Shared an answer of ", ...bot, ", in its own words");
    const quoted = [el("div", { class: "report-label" }, label), el("blockquote", {}, body)];
    const answer = el("div", { class: "box report" }, ...quoted);
    return signed(entry, view, answer, cutNote(entry), tally(entry, view));
  }
  const files = attachedFiles(view.workspace, entry);
  const content = attribution
    ? el("div", { class: "box imported" }, body, origin(attribution))
    : (text || !files) && el("div", { class: "box" }, body);
  const reply = replyTo && replyLine(view, replyTo);
  return signed(entry, view, reply, content, cutNote(entry), files, tally(entry, view));
}

/** @type {Renderer} */
export function redacted(entry, view) {
  return signed(entry, view, el("p", { class: "box absent" }, "This entry was redacted."));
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
  return signed(entry, view, el("div", { class: "box report" }, label, quoted));
}
