/** @import { Entry } from "byline-api" */
/** @import { ThreadView } from "../threads/page.js" */
import { creditLine, findCredited } from "../members/credit.js";
import { button } from "../page/controls.js";
import { attempt, openDialog } from "../page/dialog.js";
import { el } from "../page/dom.js";
import { icon } from "../page/icon.js";
import { Channel } from "../page/live.js";

const RATINGS = /** @type {const} */ ([
  { rating: "up", mark: "thumbUp", label: "helpful" },
  { rating: "down", mark: "thumbDown", label: "not helpful" },
]);

/** The feedback on a thread's messages, gathered from the entries that record it. */
export class Ratings {
  /** @type {Channel<Entry["resourceId"]>} The id of a message whose feedback has changed. */
  changes = new Channel();
  /** @type {Map<string, Entry>} */
  #given = new Map();

  /** @param {Entry[]} entries */
  hear(entries) {
    for (const entry of entries) {
      const { payload } = entry;
      const resourceId = entry.resourceId ?? "";
      const redacted = payload.type === "signal.entry.redacted" && this.#given.get(resourceId);
      if (/^signal\.feedback\./.test(payload.type)) {
        this.#given.set(entry.id, entry);
        this.changes.send(resourceId);
      } else if (redacted) {
        this.#given.delete(resourceId);
        this.changes.send(redacted.resourceId);
      }
    }
  }

  /**
   * Each person's latest rating of a message. One that is taken back is undefined.
   * @param {string} id
   */
  of(id) {
    const given = [...this.#given.values()].filter(({ resourceId }) => resourceId === id);
    given.sort((a, b) => a.seq - b.seq);
    return [...new Map(given.map(({ authorId, payload }) => [authorId, payload.rating])).values()];
  }
}

/**
 * @param {Entry} entry
 * @param {ThreadView} view
 */
export function ratingChips({ id }, view) {
  const given = view.ratings.of(id);
  return RATINGS.map(({ rating, mark, label }) => {
    const { length } = given.filter((one) => one === rating);
    const open = () => attempt("The feedback did not load", () => openFeedback(view, id));
    const said = el("span", { class: "unseen" }, ` found this ${label}`);
    return length > 0 && button("chip", open, icon(mark), String(length), said);
  });
}

/**
 * @param {ThreadView} view
 * @param {string} resourceId
 */
async function openFeedback({ workspace }, resourceId) {
  const given = await workspace.api.list("/feedback", { resourceId });
  await findCredited(workspace, given);
  const rows = given.map((feedback) => {
    const { label } = RATINGS.find(({ rating }) => rating === feedback.rating) ?? RATINGS[0];
    async function withdraw() {
      await workspace.api.delete(`/feedback/${feedback.id}`);
      dialog.close();
    }
    const takeBack = () => attempt("It was not taken back", withdraw);
    return el(
      "li",
      {},
      el(
        "div",
        { class: "sheet-heading" },
        el("p", { class: "hint" }, creditLine(workspace, feedback), ` found this ${label}`),
        feedback.authorId === workspace.me.id && button("button small", takeBack, "Take back"),
      ),
      feedback.comment && el("p", { class: "box text", dir: "auto" }, feedback.comment),
    );
  });
  const dialog = openDialog("Feedback", el("ul", { class: "feedback-list" }, ...rows));
}
