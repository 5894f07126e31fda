/** @import { Workspace } from "../workspace/workspace.js" */
import { el } from "../page/dom.js";

/** As for the server, an `@` in an address or a package's name addresses nobody. */
const MENTION =
  /(?<![\p{sc=Latin}\p{N}_\\@/=])(@[\p{L}\p{N}\p{M}_.-]*[\p{L}\p{N}\p{M}_])(?![\p{L}\p{N}_@]|[/.-][\p{L}\p{N}])/u;

/** @param {string} name */
export function foldName(name) {
  return name.normalize("NFKC").toLowerCase();
}

/**
 * The names that follow an `@` in a text, folded.
 * @param {string} text
 */
export function mentionedNames(text) {
  const mentions = text.split(MENTION).filter((_, index) => index % 2 === 1);
  return new Set(mentions.map((mention) => foldName(mention.slice(1))));
}

/**
 * Marks each `@name` that names a member, outside code, quotes and links.
 * @param {HTMLElement} root
 * @param {Workspace} workspace
 */
export function markMentions(root, { members, me }) {
  if (!root.textContent.includes("@")) {
    return;
  }
  const ids = new Map(members.all().map(({ id, name }) => [`@${foldName(name)}`, id]));

  /** @param {string} piece */
  function mark(piece) {
    const id = ids.get(foldName(piece));
    return id ? el("span", { class: id === me.id ? "mention of-me" : "mention" }, piece) : piece;
  }

  for (const parent of root.querySelectorAll(":not(a, a *, code, code *, blockquote *)")) {
    for (const node of [...parent.childNodes]) {
      if (node instanceof Text && node.data.includes("@")) {
        const marked = new DocumentFragment();
        const pieces = node.data.split(MENTION);
        pieces.forEach((piece, index) => marked.append(index % 2 === 1 ? mark(piece) : piece));
        node.replaceWith(marked);
      }
    }
  }
}
