/** @import { Entry } from "byline-api" */
/** @import { ThreadView } from "../threads/page.js" */
import { prepareFiles } from "../attachments/files.js";
import { findCredited } from "../members/credit.js";
import { prepareTexts } from "./markdown.js";
import { namedIn } from "./sentences.js";

/**
 * Fetches all that some entries are drawn from. A row is drawn whole or not yet, so that nothing
 * moves under the reader.
 * @param {ThreadView} view
 * @param {Entry[]} entries
 * @param {Entry[]} amended Those of them that may have been edited or reacted to.
 */
export async function prepareEntries(view, entries, amended) {
  const { workspace, messages } = view;
  const ids = amended.flatMap(({ id, payload }) => (payload.type === "chat" ? id : []));
  await Promise.all([
    findCredited(workspace, [...entries, ...entries.flatMap(namedIn)]),
    prepareTexts(view, entries),
    prepareFiles(workspace, entries),
    messages.load(ids),
  ]);
  const others = ids.flatMap((id) => {
    const { reactions = [], sideThread } = messages.get(id) ?? {};
    return [...reactions, sideThread].flatMap((part) => part?.authorIds ?? []);
  });
  const credits = others.map((authorId) => ({ authorId }));
  await Promise.all([prepareTexts(view, amended), findCredited(workspace, credits)]);
}
