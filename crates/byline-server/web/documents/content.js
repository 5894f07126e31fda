// A document's content is a string for a text kind, and any JSON for the others.

/** @import { Artifact } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { parseTypedJson } from "../api/json.js";
import { codeBlock } from "../markdown/highlight.js";
import { renderProse } from "../markdown/prose.js";
import { el } from "../page/dom.js";

/**
 * @typedef {object} Format
 * @property {string} language
 * @property {(content: unknown) => string} toText
 * @property {(text: string) => unknown} toContent
 */

const TEXT = { toText: String, toContent: String };

/** @type {Format} */
const JSON_FORMAT = {
  language: "json",
  toText: (content) => `${JSON.stringify(content, null, 2)}\n`,
  toContent: (text) => parseTypedJson(text, "this"),
};

/** @type {Map<string, Format>} Every kind that an admin defines is JSON. */
const FORMATS = new Map([
  ["doc", { language: "markdown", ...TEXT }],
  ["rule", { language: "toml", ...TEXT }],
]);

/** @param {string} kind */
export function formatOf(kind) {
  return FORMATS.get(kind) ?? JSON_FORMAT;
}

/**
 * @param {Workspace} workspace
 * @param {Pick<Artifact, "kind" | "content">} source
 */
export async function contentView(workspace, { kind, content }) {
  const { language, toText } = formatOf(kind);
  const text = toText(content);
  const shown = language === "markdown" ? renderProse(workspace, text) : codeBlock(text, language);
  return el("div", { class: "document-text" }, await shown);
}
