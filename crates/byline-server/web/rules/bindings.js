/** @import { Rule } from "byline-api" */
import { el, words } from "../page/dom.js";
import { paths } from "../page/router.js";
import { settingsPath, tag } from "../settings/kit/parts.js";

/** @type {Record<string, [noun: string, path: (id: string) => string]>} */
const KINDS = {
  thread: ["Thread", paths.thread],
  artifact: ["Document", paths.document],
  group: ["Group", () => settingsPath("groups")],
};

/**
 * What each name in a rule's text stands for.
 * @param {Rule["bindings"]} bindings
 */
export function bindingList(bindings) {
  const rows = bindings.map(({ kind, name, id, currentName }) => {
    const [noun, path] = KINDS[kind] ?? [kind];
    const isRenamed = currentName && currentName !== name && id !== name;
    const link = id && el("a", { href: path?.(id) }, words(currentName ?? name));
    return el(
      "li",
      {},
      `${noun} `,
      ...(isRenamed ? ["“", words(name), "”, now called "] : []),
      ...(link ? [link] : ["“", words(name), "” ", tag("unbound, or private from you", "caution")]),
    );
  });
  return el("ul", {}, ...rows);
}
