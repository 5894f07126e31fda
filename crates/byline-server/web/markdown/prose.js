// The server's HTML is parsed in an inert document and built again from a short list of elements.
// No class, id or style survives, so nothing that a writer types can take the look of a byline or
// a card.

/** @import { Child } from "../page/dom.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { el, fill } from "../page/dom.js";
import { codeBlock } from "./highlight.js";
import { markMentions } from "./mentions.js";
import { renderAll } from "./render.js";

const KEPT = new Set([
  ...["p", "br", "hr", "blockquote", "ul", "li", "em", "strong", "del", "code", "sup", "sub"],
  ...["thead", "tbody", "tr", "th", "td"],
]);
const BLOCKS = /^(P|HR|BLOCKQUOTE|[UO]L|LI|PRE|TABLE|T[DHR]|THEAD|TBODY|H\d)$/;
const SAFE_LINK = /^(https?:|mailto:|\/(?![/\\]))/i;
/** A bare web address, without the sentence marks that follow it. */
const ADDRESS = /(https?:\/\/[^\s<>"]*[\p{L}\p{N}/=_#-])/u;
const PREVIEW_PAUSE = 250;

/**
 * @param {Workspace} workspace
 * @param {string} text
 * @param {string | undefined} html Without it, the text is shown as it was written.
 */
export function prose(workspace, text, html) {
  const content = html === undefined ? [el("p", { class: "verbatim" }, text)] : rebuild(html);
  const element = el("div", { class: "text prose", dir: "auto" }, ...content);
  markMentions(element, workspace);
  return element;
}

/**
 * @param {Workspace} workspace
 * @param {string} text
 */
export async function renderProse(workspace, text) {
  return prose(workspace, text, (await renderAll(workspace.api, [text])).get(text));
}

/**
 * Keeps an element showing a text that changes fast, with one call to the server at a time.
 * @param {Workspace} workspace
 * @param {HTMLElement} element
 * @returns {(text: string) => Promise<void>}
 */
export function proseFollower(workspace, element) {
  let wanted = "";
  let shown = "";
  let isBusy = false;
  return async (text) => {
    wanted = text;
    if (isBusy) {
      return;
    }
    isBusy = true;
    while (shown !== wanted) {
      shown = wanted;
      fill(element, shown && (await renderProse(workspace, shown)));
      await new Promise((resolve) => setTimeout(resolve, PREVIEW_PAUSE));
    }
    isBusy = false;
  };
}

/** @param {string} html */
function rebuild(html) {
  return copyChildren(new DOMParser().parseFromString(`<body>${html}`, "text/html").body);
}

/**
 * @param {Node} parent
 * @returns {Child[]}
 */
function copyChildren(parent) {
  return [...parent.childNodes].map((node) => {
    return node instanceof Element ? copyElement(node) : node instanceof Text && copyText(node);
  });
}

/**
 * A message keeps its line breaks, so those that only lay out the HTML are dropped.
 * @param {Text} node
 */
function copyText({ data, previousSibling: before, nextSibling: after, parentElement }) {
  const followsBreak = before?.nodeName === "BR" || BLOCKS.test(before?.nodeName ?? "");
  const endsBlock = after ? BLOCKS.test(after.nodeName) : parentElement?.nodeName === "BODY";
  const text = followsBreak ? data.replace(/^\n/, "") : data;
  const trimmed = endsBlock ? text.replace(/\n$/, "") : text;
  return parentElement?.closest("a, code") ? trimmed : linkAddresses(trimmed);
}

/** @param {string} text */
function linkAddresses(text) {
  const linked = new DocumentFragment();
  text.split(ADDRESS).forEach((piece, index) => {
    linked.append(index % 2 === 1 ? link(piece, []) : piece);
  });
  return linked;
}

/**
 * @param {Element} source
 * @returns {Child}
 */
function copyElement(source) {
  const tag = source.localName;
  const given = (/** @type {string} */ name) => source.getAttribute(name) ?? undefined;
  if (tag === "pre") {
    const language = source.querySelector("code")?.className.replace("language-", "");
    return codeBlock(source.textContent.replace(/\n$/, ""), language);
  }
  const children = copyChildren(source);
  if (/^h[1-6]$/.test(tag)) {
    // The page's own headings rank above any that a writer makes.
    const level = Math.min(Number(tag[1]) + 2, 6);
    return el(/** @type {"h3"} */ (`h${level}`), {}, ...children);
  }
  switch (tag) {
    case "a":
      return link(given("href") ?? "", children);
    case "ol":
      return el("ol", { start: given("start") }, ...children);
    case "li":
      return el("li", { "data-task": /^\s*[☐☑] /.test(source.textContent) }, ...children);
    case "table":
      return el("table", { tabindex: "0" }, ...children);
    default:
      return el(KEPT.has(tag) ? /** @type {"p"} */ (tag) : "span", {}, ...children);
  }
}

/**
 * @param {string} href
 * @param {Child[]} children
 */
function link(href, children) {
  if (!SAFE_LINK.test(href)) {
    return el("span", {}, ...children);
  }
  const attributes = { href, title: href, target: "_blank", rel: "noopener noreferrer nofollow" };
  return el("a", attributes, ...(children.length > 0 ? children : [href]));
}
