/** @import { Member } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { foldName } from "../markdown/mentions.js";
import { avatar, kindBadge } from "../members/avatar.js";
import { Choices } from "../page/choices.js";
import { words } from "../page/dom.js";

const UNFINISHED = /(?<![\p{L}\p{N}_@/\\`])@([\p{L}\p{N}\p{M}_.-]*)$/u;
const MOST = 6;

/**
 * Offers members' names after an `@`.
 * @param {Workspace} workspace
 * @param {HTMLTextAreaElement} text
 */
export function mentionCompletion({ members, me }, text) {
  const choices = new Choices(text, "Members");
  const close = () => choices.offer([]);

  function offer() {
    const typed = UNFINISHED.exec(text.value.slice(0, text.selectionStart))?.[1];
    if (typed === undefined) {
      close();
      return;
    }
    const place = (/** @type {Member} */ { name }) => foldName(name).indexOf(foldName(typed));
    const found = members
      .all()
      .filter(({ id, kind, removedAt }) => id !== me.id && kind !== "system" && !removedAt)
      .filter((member) => place(member) >= 0)
      .sort((a, b) => place(a) - place(b) || a.name.localeCompare(b.name));
    choices.offer(
      found.slice(0, MOST).map((member) => ({
        label: [avatar(member), words(member.name, "name clipped"), kindBadge(member)],
        choose: () => complete(typed, member.name),
      })),
    );
  }

  /**
   * @param {string} typed
   * @param {string} name
   */
  function complete(typed, name) {
    text.setRangeText(`${name} `, text.selectionStart - typed.length, text.selectionStart, "end");
    text.dispatchEvent(new Event("input"));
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
