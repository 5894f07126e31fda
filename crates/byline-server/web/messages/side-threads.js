/** @import { Entry } from "byline-api" */
/** @import { ThreadView } from "../threads/page.js" */
import { avatar } from "../members/avatar.js";
import { memberOf } from "../members/credit.js";
import { attempt } from "../page/dialog.js";
import { el } from "../page/dom.js";
import { navigate, paths } from "../page/router.js";
import { moment } from "../page/time.js";

const MOST_FACES = 3;

/**
 * @param {Entry} entry
 * @param {ThreadView} view
 */
export function openSideThread({ id }, { workspace: { api, threads } }) {
  return attempt("The side thread was not opened", async () => {
    const thread = await api.post("/threads", { rootEntryId: id });
    threads.put(thread);
    navigate(paths.thread(thread.id));
  });
}

/**
 * Leads from a message to its side thread, once that has a reply.
 * @param {Entry} entry
 * @param {ThreadView} view
 */
export function sideThreadLink({ id, payload }, { workspace, thread, messages }) {
  const [sideId, side] = [messages.sideThreadOf(id), messages.get(id)?.sideThread];
  if (!sideId || sideId === thread.id || side?.replies === 0) {
    return null;
  }
  const link = { class: "side-link", href: paths.thread(sideId), "data-key": "side" };
  if (!side || payload.type === "redacted") {
    return el("a", link, "Side thread");
  }
  const { replies, authorIds, lastReplyAt } = side;
  const faces = authorIds.slice(0, MOST_FACES).map((it) => avatar(memberOf(workspace, it)));
  const count = replies === 1 ? "1 reply" : `${replies > 99 ? "99+" : replies} replies`;
  return el("a", link, ...faces, el("span", {}, count), " ", lastReplyAt && moment(lastReplyAt));
}
