// A document's content is a string for a text kind, and any JSON for the others.

/** @import { Artifact } from "byline-api" */
/** @import { Api } from "../api/client.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { parseTypedJson } from "../api/json.js";
import { codeBlock } from "../markdown/highlight.js";
import { renderProse } from "../markdown/prose.js";
import { el, fill } from "../page/dom.js";

/**
 * @typedef {object} Format
 * @property {string} language
 * @property {(content: unknown) => string} toText
 * @property {(text: string) => unknown} toContent
 */

/** @typedef {Pick<Artifact, "kind" | "content"> & {id?: string}} Source */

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
 * @param {Api} api
 * @param {string} id
 * @param {number} version
 */
export async function readVersion(api, id, version) {
  return (await api.get(`/artifacts/${id}`, { version: String(version) })).content;
}

/**
 * @param {Workspace} workspace
 * @param {Source} source
 */
export async function contentView(workspace, { kind, content, id: artifactId }) {
  const { language, toText } = formatOf(kind);
  const text = toText(content);
  const shown =
    language === "markdown"
      ? renderProse(workspace, text, { artifactId })
      : codeBlock(text, language);
  return el("div", { class: "document-text" }, await shown);
}

/**
 * Content that is folded away, and drawn only while it is open.
 * @param {Workspace} workspace
 * @param {string} label
 */
export function wholeContent(workspace, label) {
  const body = el("div");
  const element = el("details", { class: "whole", ontoggle: draw }, el("summary", {}, label), body);
  /** @type {Source | undefined} */
  let wanted;

  async function draw() {
    const source = wanted;
    const shown = element.open && source && (await contentView(workspace, source));
    if (source === wanted) {
      fill(body, shown);
    }
  }

  /** @param {Source} source */
  function show(source) {
    wanted = source;
    void draw();
  }
  return { element, show };
}
