/** @import { Thread } from "byline-api" */
/** @import { Command } from "../search/commands.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { holds, mayManage } from "../members/roles.js";
import { attempt, confirmFirst } from "../page/dialog.js";
import { openDetailsDialog, openNotifyDialog } from "./details.js";
import { isChannel } from "./lineage.js";

/**
 * What can be done with a thread as a whole, from its header, the sidebar or the palette.
 * @param {Workspace} workspace
 * @param {Thread} thread
 * @returns {Command[]}
 */
export function threadCommands(workspace, thread) {
  const { api, threads, marks, role } = workspace;
  const { id, resolved, archived, memberIds, rootEntryId } = thread;
  const { joined, pinned, muted, unread, mentions } = marks.of(id);
  const isMember = holds(role.value, "member");
  const isDirect = Boolean(memberIds) && !rootEntryId;
  const manages = isMember && !isDirect && mayManage(workspace, thread);
  const [join, leave] = rootEntryId ? ["Follow", "Unfollow"] : ["Join", "Leave"];

  async function resolveOrReopen() {
    threads.put(await api.post(`/threads/${id}/${resolved ? "reopen" : "resolve"}`, {}));
  }

  async function toggleArchived() {
    threads.put(await api.patch(`/threads/${id}`, { archived: !archived }));
  }

  async function archive() {
    const consequence = "It leaves everyone's sidebar, and nobody can post in it. All of it stays.";
    confirmFirst(`Archive ${thread.title}?`, consequence, "Archive", toggleArchived);
  }

  return [
    command("pin", pinned ? "Unpin" : "Pin", () => marks.change(id, { pinned: !pinned })),
    command("mute", muted ? "Unmute" : "Mute", () => marks.change(id, { muted: !muted })),
    command("bell", "Notifications…", async () => openNotifyDialog(workspace, thread)),
    unread + mentions > 0 && command("inbox", "Mark as read", () => marks.readAll(id)),
    !isDirect &&
      command(joined ? "signOut" : "plus", `${joined ? leave : join}`, () => {
        return marks.change(id, { joined: !joined });
      }),
    isMember && command("check", resolved ? "Reopen" : "Resolve", resolveOrReopen),
    manages &&
      command("proposal", isChannel(thread) ? "Name and description…" : "Rename…", async () =>
        openDetailsDialog(workspace, thread),
      ),
    manages &&
      isChannel(thread) &&
      command("archive", archived ? "Unarchive" : "Archive…", archived ? toggleArchived : archive),
  ].filter((offered) => offered !== false);
}

/**
 * @param {Command["icon"]} icon
 * @param {string} label
 * @param {() => Promise<unknown>} work
 */
function command(icon, label, work) {
  return { icon, label, run: () => attempt("The thread was not changed", work) };
}
