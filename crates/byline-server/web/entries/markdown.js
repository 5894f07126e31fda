/** @import { Entry } from "byline-api" */
/** @import { ThreadView } from "../threads/page.js" */
import { prose } from "../markdown/prose.js";
import { CHAT, renderAll } from "../markdown/render.js";

/** @type {WeakMap<Entry, {text: string, html?: string}>} It lasts only as long as its entry. */
const rendered = new WeakMap();

/**
 * @param {ThreadView} view
 * @param {Entry} entry
 */
function markdownOf({ messages }, entry) {
  const { type, text } = entry.payload;
  const isMarkdown = type === "chat" || (type === "pi.assistant" && entry.via.kind === "runtime");
  return isMarkdown && typeof text === "string" ? messages.textOf(entry) : "";
}

/**
 * Renders the Markdown of many entries together, as it now stands, ahead of drawing them.
 * @param {ThreadView} view
 * @param {Entry[]} entries
 */
export async function prepareTexts(view, entries) {
  const stale = entries
    .map((entry) => ({ entry, text: markdownOf(view, entry) }))
    .filter(({ entry, text }) => rendered.get(entry)?.text !== text);
  const texts = stale.map(({ text }) => text);
  const html = await renderAll(view.workspace.api, texts, CHAT);
  stale.forEach(({ entry, text }) => rendered.set(entry, { text, html: html.get(text) }));
}

/**
 * @param {ThreadView} view
 * @param {Entry} entry
 */
export function entryProse(view, entry) {
  const { text, html } = rendered.get(entry) ?? { text: markdownOf(view, entry) };
  return prose(view.workspace, text, html);
}
