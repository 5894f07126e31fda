// Colours comments, strings, numbers and keywords. It knows families of languages, not grammars.

import { el } from "../page/dom.js";

const LONGEST = 50_000;
/** What takes no room, or turns a line around, and so could hide or disguise something. */
const UNSEEN = /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

const KEYWORDS =
  "and as async await break case catch class const continue def default defer do done elif else " +
  "enum esac except export extends false False fi finally fn for from func function if impl " +
  "import in interface let loop match mod mut new nil None not null or package private pub " +
  "public raise return self static struct switch then this throw trait true True try type " +
  "undefined use var void when where while with yield";
const SQL_KEYWORDS =
  "alter and as by create delete drop from group having in index insert into is join left limit " +
  "not null on or order select set table union update values where with";

const SLASHES = /\/\/.*|\/\*[^]*?(?:\*\/|$)/;
const HASH = /(?<!\S)#.*/;
const QUOTES = /"""[^]*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`/;
/** A lone apostrophe starts a lifetime there. */
const RUST_QUOTES = /"(?:\\[^]|[^"\\])*"|'(?:\\.|[^'\\])'/;

/**
 * @param {RegExp} comment
 * @param {RegExp} string
 */
function family(comment, string, keywords = KEYWORDS, flags = "g") {
  const kinds = [
    `(?<comment>${comment.source})`,
    `(?<string>${string.source})`,
    String.raw`(?<number>\b\d[\w.]*)`,
    String.raw`(?<keyword>\b(?:${keywords.replaceAll(" ", "|")})\b)`,
  ];
  return new RegExp(kinds.join("|"), flags);
}

/** @type {[RegExp, RegExp][]} The names of languages, and their tokens. */
const FAMILIES = [
  [/^(rs|rust)$/, family(SLASHES, RUST_QUOTES)],
  [
    /^([jt]sx?|(java|type)script|jsonc?|c|cpp|cs|csharp|css|go|java|kotlin|swift|php|cedar)$/,
    family(SLASHES, QUOTES),
  ],
  [/^(py|python|rb|ruby|(ba|z)?sh|shell|toml|ya?ml|ini|dockerfile)$/, family(HASH, QUOTES)],
  [/^sql$/, family(/--.*/, QUOTES, SQL_KEYWORDS, "gi")],
  [/^(diff|patch)$/, /(?<added>^\+.*)|(?<removed>^-.*)|(?<comment>^@@.*)/gm],
];

/**
 * @param {string} text
 * @param {string} [language]
 */
export function codeBlock(text, language = "") {
  const code = el("code");
  const tokens = FAMILIES.find(([names]) => names.test(language.toLowerCase()))?.[1];
  let done = 0;
  for (const match of tokens && text.length <= LONGEST ? text.matchAll(tokens) : []) {
    const kind = Object.entries(match.groups ?? {}).find(([, found]) => found)?.[0];
    code.append(text.slice(done, match.index), el("span", { "data-token": kind }, match[0]));
    done = match.index + match[0].length;
  }
  code.append(text.slice(done));
  return el("pre", { class: "code", tabindex: "0", dir: "ltr" }, code);
}

/**
 * Spells out the characters that would not be seen.
 * @param {string} text
 */
export function revealUnseen(text) {
  return text.replace(UNSEEN, (it) => `‹U+${it.codePointAt(0)?.toString(16)}›`);
}

/**
 * A text that someone is about to let out, with nothing in it left unseen.
 * @param {string} text
 */
export function exactBlock(text) {
  const block = codeBlock(revealUnseen(text));
  block.classList.add("exact");
  return block;
}
