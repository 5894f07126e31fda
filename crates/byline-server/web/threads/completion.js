/** @import { Child } from "../page/dom.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { foldName } from "../markdown/mentions.js";
import { avatar, fullName, kindBadge } from "../members/avatar.js";
import { allGroups } from "../members/credit.js";
import { findEmoji } from "../messages/emoji.js";
import { Choices } from "../page/choices.js";
import { el, words } from "../page/dom.js";
import { icon } from "../page/icon.js";

const MENTION = /(?<![\p{sc=Latin}\p{N}@/\\`])[@＠]([\p{L}\p{N}\p{M}_.-]*)$/u;
const EMOJI = /(?<!\S):([a-z][\w+-]{2,})$/;
const MOST = 6;

/** @typedef {{label: Child[], text: string}} Offer */

/**
 * @param {Workspace} workspace
 * @param {string} typed
 * @returns {Offer[]}
 */
function mentionable(workspace, typed) {
  const wanted = foldName(typed);
  const place = (/** @type {{name: string, displayName?: string | null}} */ it) => {
    return foldName(`${it.name} ${it.displayName ?? ""}`).indexOf(wanted);
  };
  const offers = [
    ...workspace.members.all().filter(({ kind }) => kind !== "group"),
    ...allGroups(workspace),
  ]
    .filter(({ id, kind }) => id !== workspace.me.id && kind !== "system")
    .filter((member) => !member.removedAt && !member.suspendedAt && place(member) >= 0)
    .sort((a, b) => place(a) - place(b) || a.name.localeCompare(b.name))
    .map((member) => ({
      label: [avatar(member), fullName(member, "name clipped"), kindBadge(member)],
      text: `@${member.name}`,
    }));
  const hint = el("span", { class: "hint" }, "all who have joined");
  const here = { label: [icon("bell"), words("here", "name"), hint], text: "@here" };
  return wanted && "here".startsWith(wanted) ? [...offers.slice(0, MOST - 1), here] : offers;
}

/**
 * Offers members and groups after an `@`, and emoji after a colon.
 * @param {Workspace} workspace
 * @param {HTMLTextAreaElement} text
 */
export function mentionCompletion(workspace, text) {
  const choices = new Choices(text, "Suggestions");
  const close = () => choices.offer([]);
  const before = () => text.value.slice(0, text.selectionStart);

  /**
   * @param {Offer[]} offers
   * @param {string} typed What a choice takes the place of.
   */
  function show(offers, typed) {
    /** @param {string} chosen */
    function complete(chosen) {
      text.setRangeText(
        `${chosen} `,
        text.selectionStart - typed.length,
        text.selectionStart,
        "end",
      );
      text.dispatchEvent(new Event("input"));
    }
    const first = offers.slice(0, MOST);
    choices.offer(first.map(({ label, text }) => ({ label, choose: () => complete(text) })));
  }

  async function offer() {
    const line = before();
    const [name, code] = [MENTION.exec(line), EMOJI.exec(line)];
    show(name ? mentionable(workspace, name[1] ?? "") : [], name?.[0] ?? "");
    const found = code ? await findEmoji(workspace, code[0]).catch(() => []) : [];
    if (code && line === before()) {
      const offers = found.slice(0, MOST).map(({ emoji, names }) => {
        return { label: [`${emoji} :${names[0]}:`], text: emoji };
      });
      show(offers, code[0]);
    }
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} Whether the key was for the list.
   */
  function takeKey(event) {
    if (["Escape", "ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key)) {
      const wasOpen = !choices.element.hidden;
      close();
      return wasOpen;
    }
    return choices.takeKey(event, ["Enter", "Tab"]);
  }

  text.addEventListener("input", offer);
  text.addEventListener("click", offer);
  text.addEventListener("blur", close);
  return { element: choices.element, takeKey };
}
