/** @import { Entry } from "byline-api" */
/** @import { ThreadView } from "../threads/page.js" */
import { ignoreProblem } from "../api/problem.js";
import { findCredited, nameOf } from "../members/credit.js";
import { el, fill, words } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { paths } from "../page/router.js";

const EXCERPT = 200;
const LINK = /\[([^[\]]*)\]\([^()]*(\)|$)/g;
const MARKS = /\*\*|~~|```\w*|`|^#+ /gm;

/**
 * One line that leads to the message that is replied to. Its words go when that is redacted.
 * @param {ThreadView} view
 * @param {string} id
 */
export function replyLine({ workspace, thread, stretch, messages, lifetime }, id) {
  const element = el("a", { class: "reply-line", href: paths.entry(thread.id, id) });
  let isRedacted = false;
  /** @type {Entry | undefined} */
  let original = stretch.get(id);

  function draw() {
    isRedacted ||= original?.payload.type === "redacted";
    const text = (original ? messages.textOf(original) : "")
      .slice(0, EXCERPT)
      .replace(LINK, "$1")
      .replace(MARKS, "");
    fill(
      element,
      icon("reply"),
      el("span", { class: "unseen" }, "In reply to "),
      original ? nameOf(workspace, original.authorId) : "an earlier message",
      " ",
      isRedacted ? el("span", { class: "absent" }, "deleted") : words(text, "clipped"),
    );
  }

  async function load() {
    const entry = await workspace.api.get(`/entries/${encodeURIComponent(id)}`);
    await Promise.all([findCredited(workspace, [entry]), messages.load([id])]);
    original = entry;
    draw();
  }

  stretch.redactions.listen((redacted) => {
    if (redacted === id) {
      isRedacted = true;
      draw();
    }
  }, lifetime);
  messages.changes.listen((changed) => changed === id && draw(), lifetime);
  draw();
  if (!original) {
    load().catch(ignoreProblem);
  }
  return element;
}
