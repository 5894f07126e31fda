// The browser's own notifications, for what reaches the inbox while its person is elsewhere.

/** @import { InboxItem } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { findCredited, memberOf } from "../members/credit.js";
import { navigate } from "../page/router.js";
import { phraseOf, pathOf, subjectOf } from "./items.js";

/** @typedef {"on" | "off" | "blocked" | "unavailable"} NotifyState */

/** @param {Workspace} workspace */
const nameOfChoice = ({ me }) => `${me.id}:notify`;

/**
 * @param {Workspace} workspace
 * @returns {NotifyState}
 */
export function notifyState(workspace) {
  try {
    if (Notification.permission === "denied") {
      return isSecureContext ? "blocked" : "unavailable";
    }
    const isChosen = localStorage.getItem(nameOfChoice(workspace)) === "true";
    return isChosen && Notification.permission === "granted" ? "on" : "off";
  } catch {
    // This browser has no notifications, or no storage.
    return "unavailable";
  }
}

/**
 * The choice is one person's, in one browser.
 * @param {Workspace} workspace
 * @param {boolean} wanted
 */
export async function chooseNotify(workspace, wanted) {
  const isOn = wanted && (await Notification.requestPermission()) === "granted";
  localStorage.setItem(nameOfChoice(workspace), String(isOn));
}

/** @param {Workspace} workspace */
export function notifyOfArrivals(workspace) {
  const { inbox, api } = workspace;
  /** @type {Map<string, Notification>} */
  const shown = new Map();

  /** @param {InboxItem} item */
  async function notify(item) {
    if (document.hasFocus() || notifyState(workspace) !== "on") {
      return;
    }
    await findCredited(workspace, [item]);
    const { name, kind } = memberOf(workspace, item.authorId);
    const subject = item.kind === "direct" ? subjectOf(item) : `“${item.title}”`;
    const headline = `${name} (${kind}) ${phraseOf(item)} ${subject}`;
    try {
      // Tabs that give the same tag show one notification between them.
      const notification = new Notification(headline, { body: item.text, tag: item.id });
      notification.addEventListener("click", () => {
        focus();
        navigate(pathOf(item));
        notification.close();
      });
      shown.set(item.id, notification);
    } catch {
      // Phones give notifications only to installed apps. Push reaches those.
    }
  }

  /** @param {InboxItem[]} items */
  function closeAllBut(items) {
    for (const [id, notification] of shown) {
      // A redaction changes an item's text, and may leave the item.
      if (!items.some((item) => item.id === id && item.text === notification.body)) {
        notification.close();
        shown.delete(id);
      }
    }
  }

  inbox.arrivals.listen(notify, api.lifetime);
  inbox.items.onChange(closeAllBut, api.lifetime);
  api.lifetime.addEventListener("abort", () => closeAllBut([]));
}
