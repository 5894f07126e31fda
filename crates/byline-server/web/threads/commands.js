/** @import { Thread } from "byline-api" */
/** @import { Command } from "../search/commands.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { holds } from "../members/roles.js";
import { attempt } from "../page/dialog.js";

/**
 * What can be done with a thread as a whole, from its header, the sidebar or the palette.
 * @param {Workspace} workspace
 * @param {Thread} thread
 * @returns {Command[]}
 */
export function threadCommands({ api, threads, marks, inbox, role }, { id, resolved }) {
  const { pinned, muted, unread } = marks.of(id);

  async function markRead() {
    // The server stops at the thread's end.
    await marks.change(id, { readSeq: Number.MAX_SAFE_INTEGER });
    await inbox.recheckMentionsIn(id);
  }

  async function resolveOrReopen() {
    threads.put(await api.post(`/threads/${id}/${resolved ? "reopen" : "resolve"}`, {}));
  }

  const offered = [
    command("pin", pinned ? "Unpin" : "Pin", () => marks.change(id, { pinned: !pinned })),
    command("mute", muted ? "Unmute" : "Mute", () => marks.change(id, { muted: !muted })),
  ];
  if (unread > 0) {
    offered.push(command("inbox", "Mark as read", markRead));
  }
  if (holds(role.value, "member")) {
    offered.push(command("check", resolved ? "Reopen" : "Resolve", resolveOrReopen));
  }
  return offered;
}

/**
 * @param {Command["icon"]} icon
 * @param {string} label
 * @param {() => Promise<unknown>} work
 */
function command(icon, label, work) {
  return { icon, label, run: () => attempt("The thread was not changed", work) };
}
