// Direct threads, and taking a question from a shared thread to one.

/** @import { Entry, Member, Thread } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
/** @import { ThreadView } from "./page.js" */
import { foldName } from "../markdown/mentions.js";
import { avatar, fullName, kindBadge } from "../members/avatar.js";
import { holds, isHostedBot } from "../members/roles.js";
import { Autosave } from "../page/autosave.js";
import { attempt, openFormDialog } from "../page/dialog.js";
import { el, words } from "../page/dom.js";
import { field, options } from "../page/form.js";
import { tabMemory } from "../page/memory.js";
import { navigate, paths } from "../page/router.js";

/**
 * Where a question was taken from.
 * @typedef {{threadId: string, entryId?: string}} Origin
 */

/**
 * A direct thread goes by the names of its other members.
 * @param {Workspace} workspace
 * @param {Thread} thread
 */
export function titleOf({ members, me }, { title, memberIds = [], rootEntryId }) {
  const others = (rootEntryId ? [] : memberIds)
    .filter((id) => id !== me.id)
    .map((id) => members.get(id)?.name);
  return others.length > 0 && others.every(Boolean) ? others.sort().join(", ") : title;
}

/**
 * The hosted bot that is alone with the signed-in person in this thread.
 * @param {Workspace} workspace
 * @param {Thread} thread
 */
export function loneBot({ members }, { memberIds = [] }) {
  return memberIds.length === 2 ? memberIds.map((id) => members.get(id)).find(isHostedBot) : null;
}

/**
 * What is being written in a thread.
 * @param {Workspace} workspace
 * @param {string} threadId
 * @returns {Autosave<{text: string, replyTo?: string, origin?: Origin | null}>}
 */
export function messageDraft({ memory }, threadId) {
  return new Autosave(memory, `message:${threadId}`);
}

/**
 * The thread that this tab last came to a direct thread from, and so the likely place to share in.
 * @param {Workspace} workspace
 * @param {string} threadId
 */
export function cameFrom({ me }, threadId) {
  return tabMemory.recall(`${me.id}:came:${threadId}`, "");
}

/**
 * @param {Workspace} workspace
 * @param {string[]} memberIds
 */
async function openDirect({ api, threads }, memberIds) {
  const thread = await api.post("/directs", { memberIds });
  threads.put(thread);
  return thread.id;
}

/** @param {Workspace} workspace */
export function openNewDirectDialog(workspace) {
  const { members, me } = workspace;
  const rows = members
    .all()
    .filter(({ id, kind }) => id !== me.id && /^(person|bot)$/.test(kind))
    .filter(({ removedAt, suspendedAt }) => !removedAt && !suspendedAt)
    .sort((a, b) => a.name.localeCompare(b.name))
    .map((member) => ({ member, box: el("input", { type: "checkbox" }) }))
    .map((row) => ({ ...row, item: el("li", {}, choice(workspace, row.member, row.box)) }));
  const find = el("input", { autocomplete: "off", dir: "auto", oninput: narrow });

  function narrow() {
    for (const { member, box, item } of rows) {
      const names = foldName(`${member.name} ${member.displayName ?? ""}`);
      item.hidden = !box.checked && !names.includes(foldName(find.value));
    }
  }

  async function open() {
    const chosen = rows.filter(({ box }) => box.checked).map(({ member }) => member.id);
    if (chosen.length === 0) {
      throw new Error("choose at least one person or bot");
    }
    navigate(paths.thread(await openDirect(workspace, chosen)));
  }

  const list = el("ul", { class: "member-list choosing" }, ...rows.map(({ item }) => item));
  const hint = "Nobody can be added later. A bot that is alone with you reads all that you can.";
  openFormDialog("New direct message", "Open", open, field("Find", find, hint), list);
}

/**
 * @param {Workspace} workspace
 * @param {Member} member
 * @param {HTMLElement} box
 */
function choice({ members }, member, box) {
  const keeper = members.get(member.keeperId ?? "");
  const note = keeper && el("span", { class: "hint" }, words(keeper.name), " reads it too");
  const name = fullName(member, "name clipped");
  return el("label", {}, box, avatar(member), name, " ", kindBadge(member), note);
}

/** @param {Workspace} workspace */
function hostedBots({ members }) {
  return members.all().filter((member) => isHostedBot(member) && !member.removedAt);
}

/** @param {ThreadView} view */
export function mayAskPrivately({ workspace, thread }) {
  const hasBots = hostedBots(workspace).length > 0;
  return hasBots && holds(workspace.role.value, "member") && !loneBot(workspace, thread);
}

/**
 * Only the reader's own words are taken along, since they will be sent under the reader's name.
 * @param {Entry} entry
 * @param {ThreadView} view
 */
export function askPrivatelyAbout(entry, view) {
  const own = [entry, view.stretch.get(entry.causeId ?? "")].find((it) => {
    return it?.authorId === view.workspace.me.id && !it.payload.shared && !it.payload.attribution;
  });
  return askPrivately(view, own ? view.messages.textOf(own) : "", entry);
}

/**
 * Opens the reader's direct thread with a bot, with this text waiting in its box.
 * @param {ThreadView} view
 * @param {string} text
 * @param {Entry} [about]
 * @param {() => void} [onMoved]
 */
export function askPrivately({ workspace, thread }, text, about, onMoved) {
  const bots = hostedBots(workspace);
  const named = new Set(foldName(text).match(/(?<=@)[\p{L}\p{N}\p{M}_.-]*[\p{L}\p{N}\p{M}_]/gu));
  const meant =
    bots.find(({ id }) => id === about?.authorId) ??
    bots.find(({ name }) => bots.length === 1 || named.has(foldName(name)));

  /** @param {string} botId */
  async function go(botId) {
    const id = await openDirect(workspace, [botId]);
    const draft = messageDraft(workspace, id);
    const waiting = draft.value?.text ?? "";
    draft.save({
      ...draft.value,
      text: waiting.includes(text) ? waiting : `${waiting}\n\n${text}`.trimStart(),
      origin: { threadId: thread.id, entryId: about?.id },
    });
    tabMemory.remember(`${workspace.me.id}:came:${id}`, thread.id);
    onMoved?.();
    navigate(paths.thread(id));
  }

  if (meant) {
    return attempt("The direct thread was not opened", () => go(meant.id));
  }
  const bot = el("select", {}, ...options(bots.map(({ id, name }) => [id, name])));
  return openFormDialog("Ask privately", "Open", () => go(bot.value), field("Bot", bot));
}

/**
 * The link that ends the first message. It has no title in it, which would be someone else's words.
 * @param {Origin} origin
 */
export function originNote({ threadId, entryId }) {
  const path = entryId ? paths.entry(threadId, entryId) : paths.thread(threadId);
  return `[From this ${entryId ? "message" : "thread"}](${path})`;
}
