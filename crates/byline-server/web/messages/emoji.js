/** @import { Emoji } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { button } from "../page/controls.js";
import { el, fill } from "../page/dom.js";
import { showBeside } from "../page/menu.js";

const USUAL = [..."👍👎✅👀🎉🙏😄😂🤔😢🔥🚀💯👏🙌👋👌💪😮😅🤷🚨🐛", "❤️"];
const MOST_SHOWN = 64;

/** @type {Emoji[] | undefined} */
let all;

/**
 * The emoji that have these letters in a name, the closest first.
 * @param {Workspace} workspace
 * @param {string} query
 */
export async function findEmoji({ api }, query) {
  all ??= (await api.get("/emoji")).items;
  const wanted = query.toLowerCase().replace(/:/g, "").trim();
  /** @param {Emoji} one */
  function distance({ emoji, names }) {
    const holding = [emoji, ...names].filter((name) => name.includes(wanted));
    return Math.min(...holding.map((name) => name.indexOf(wanted) * 100 + name.length));
  }
  const found = all.filter((one) => distance(one) < Infinity);
  return found.sort((a, b) => distance(a) - distance(b));
}

/**
 * Offers the reader's latest choices and the usual ones, and any other by its name.
 * @param {Workspace} workspace
 * @param {HTMLElement} opener
 * @param {(emoji: string) => unknown} choose
 */
export function pickEmoji(workspace, opener, choose) {
  const { memory } = workspace;
  const first = [...new Set([...memory.recall("emoji", USUAL), ...USUAL])].slice(0, USUAL.length);
  const grid = el("div", { class: "emoji-grid" });
  const input = el("input", { type: "search", placeholder: "Find", "aria-label": "Find an emoji" });
  const dialog = el("dialog", { class: "menu emoji", "aria-label": "Reactions" }, input, grid);

  /** @param {Emoji[]} offered */
  function show(offered) {
    const buttons = offered.slice(0, MOST_SHOWN).map(({ emoji, names }) => {
      const take = () => {
        memory.remember("emoji", [emoji, ...first]);
        dialog.close();
        return choose(emoji);
      };
      return Object.assign(button("", take, emoji), { title: names[0] ?? "" });
    });
    fill(
      grid,
      ...buttons,
      buttons.length === 0 && el("p", { class: "hint" }, "None has that name."),
    );
  }

  async function search() {
    const query = input.value;
    const found = await findEmoji(workspace, query).catch(() => []);
    if (query === input.value) {
      show(query ? found : usual);
    }
  }

  const usual = first.map((emoji) => ({ emoji, names: [] }));
  input.addEventListener("input", search);
  input.addEventListener("keydown", async (event) => {
    if (event.key === "Enter" && !event.isComposing) {
      event.preventDefault();
      await search();
      grid.querySelector("button")?.click();
    }
  });
  show(usual);
  // On a phone, the keyboard would cover the choices.
  grid
    .querySelector("button")
    ?.toggleAttribute("autofocus", matchMedia("(pointer: coarse)").matches);
  showBeside(opener, dialog);
}
