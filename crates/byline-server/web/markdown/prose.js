// The server's HTML is parsed in an inert document and built again from a short list of elements.
// No class, id or style survives, so nothing that a writer types can take the look of a byline or
// a card.

/** @import { Child } from "../page/dom.js" */
/** @import { Reading } from "./render.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { el, fill } from "../page/dom.js";
import { codeBlock } from "./highlight.js";
import { mention } from "./mentions.js";
import { CHAT, renderAll } from "./render.js";

const KEPT = new Set([
  ...["p", "br", "hr", "blockquote", "ul", "li", "em", "strong", "del", "code", "sup", "sub"],
  ...["thead", "tbody", "tr", "th", "td", "details", "summary"],
]);
const SAFE_LINK = /^(https?:|mailto:|#|\/(?![/\\]))/i;
const PREVIEW_PAUSE = 250;

/**
 * @param {Workspace} workspace
 * @param {string} text
 * @param {string | undefined} html Without it, the text is shown as it was written.
 */
export function prose(workspace, text, html) {
  const content =
    html === undefined
      ? [el("p", { class: "verbatim" }, text)]
      : copyChildren(workspace, new DOMParser().parseFromString(`<body>${html}`, "text/html").body);
  return el("div", { class: "text prose", dir: "auto" }, ...content);
}

/**
 * @param {Workspace} workspace
 * @param {string} text
 * @param {Reading} [reading]
 */
export async function renderProse(workspace, text, reading = CHAT) {
  return prose(workspace, text, (await renderAll(workspace.api, [text], reading)).get(text));
}

/**
 * Keeps an element showing a text that changes fast, with one call to the server at a time.
 * @param {Workspace} workspace
 * @param {HTMLElement} element
 * @param {Reading} [reading]
 * @returns {(text: string) => Promise<void>}
 */
export function proseFollower(workspace, element, reading) {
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
      fill(element, shown && (await renderProse(workspace, shown, reading)));
      await new Promise((resolve) => setTimeout(resolve, PREVIEW_PAUSE));
    }
    isBusy = false;
  };
}

/**
 * @param {Workspace} workspace
 * @param {Node} parent
 * @returns {Child[]}
 */
function copyChildren(workspace, parent) {
  return [...parent.childNodes].map((node) => {
    // The line breaks between blocks only lay the HTML out.
    const isText = node instanceof Text && (node.data !== "\n" || parent.nodeName !== "BODY");
    return node instanceof Element ? copyElement(workspace, node) : isText && node.textContent;
  });
}

/**
 * @param {Workspace} workspace
 * @param {Element} source
 * @returns {Child}
 */
function copyElement(workspace, source) {
  const tag = source.localName;
  const given = (/** @type {string} */ name) => source.getAttribute(name) ?? undefined;
  if (tag === "pre") {
    const language = source.querySelector("code")?.className.replace("language-", "");
    return codeBlock(source.textContent.replace(/\n$/, ""), language);
  }
  const children = copyChildren(workspace, source);
  if (/^h[1-6]$/.test(tag)) {
    // The page's own headings rank above any that a writer makes.
    const level = Math.min(Number(tag[1]) + 2, 6);
    return el(/** @type {"h3"} */ (`h${level}`), {}, ...children);
  }
  if (source.matches("span.mention")) {
    return mention(workspace, given("data-name") ?? "", children);
  }
  switch (tag) {
    case "a":
      return link(given("href") ?? "", children);
    case "ol":
      return el("ol", { start: given("start") }, ...children);
    case "li": {
      const isTask = /^\s*[☐☑] /.test(source.textContent);
      return el("li", { "data-task": isTask, value: given("value") }, ...children);
    }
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

/**
 * Brings the heading that the address names into sight. Headings have no ids, which a writer could
 * make the same as the page's own.
 * @param {HTMLElement} root
 */
export function revealHeading(root) {
  const plain = (/** @type {string} */ text) => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const [wanted = ""] = new URLSearchParams(location.hash.slice(1)).keys();
  const headings = [...root.querySelectorAll("h3, h4, h5, h6")];
  headings.find((it) => wanted && plain(it.textContent) === plain(wanted))?.scrollIntoView();
}
