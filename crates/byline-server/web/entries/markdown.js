/** @import { Entry } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { prose } from "../markdown/prose.js";
import { renderAll } from "../markdown/render.js";

/** @type {WeakMap<Entry, string | undefined>} An entry's HTML lasts only as long as the entry. */
const rendered = new WeakMap();

/** @param {Entry} entry */
function markdownOf({ payload: { type, text }, via }) {
  const isMarkdown = type === "chat" || (type === "pi.assistant" && via.kind === "runtime");
  return isMarkdown && typeof text === "string" ? text : "";
}

/**
 * Renders the Markdown of many entries together, ahead of drawing them.
 * @param {Workspace} workspace
 * @param {Entry[]} entries
 */
export async function prepareTexts({ api }, entries) {
  const html = await renderAll(api, entries.map(markdownOf));
  entries.forEach((entry) => rendered.set(entry, html.get(markdownOf(entry))));
}

/**
 * @param {Workspace} workspace
 * @param {Entry} entry
 */
export function entryProse(workspace, entry) {
  return prose(workspace, markdownOf(entry), rendered.get(entry));
}
