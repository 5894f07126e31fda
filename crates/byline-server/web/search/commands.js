/** @import { IconName } from "../page/icon.js" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { openNewDocumentDialog } from "../documents/create.js";
import { openInviteDialog } from "../members/invite.js";
import { holds } from "../members/roles.js";
import { navigate, paths, place } from "../page/router.js";
import { THEMES, chooseTheme } from "../page/theme.js";
import { threadCommands } from "../threads/commands.js";
import { openNewThreadDialog } from "../threads/create.js";
import { openNewDirectDialog } from "../threads/direct.js";

/** @typedef {{icon: IconName, label: string, hint?: string, run: () => void}} Command */

/**
 * What the palette offers besides threads and documents.
 * @param {Workspace} workspace
 * @returns {Command[]}
 */
export function commands(workspace) {
  const role = workspace.role.value;
  /** @type {Command[]} */
  const offered = [];
  const open = workspace.threads.get(place.value.split("/")[2] ?? "");
  if (holds(role, "member")) {
    offered.push(
      { icon: "plus", label: "New channel", run: () => openNewThreadDialog(workspace) },
      { icon: "plus", label: "New direct message", run: () => openNewDirectDialog(workspace) },
      { icon: "plus", label: "New document", run: () => openNewDocumentDialog(workspace) },
    );
  }
  if (holds(role, "admin")) {
    offered.push({
      icon: "invite",
      label: "Invite people",
      run: () => openInviteDialog(workspace),
    });
  }
  if (open && !open.runId) {
    offered.push(...threadCommands(workspace, open).map((it) => ({ ...it, hint: "this thread" })));
  }
  offered.push(
    { icon: "inbox", label: "Go to inbox", run: () => navigate(paths.inbox) },
    {
      icon: "activity",
      label: "Go to activity",
      hint: "what was done for me",
      run: () => navigate(paths.activity),
    },
    { icon: "channel", label: "Browse channels", run: () => navigate(paths.channels) },
    { icon: "document", label: "Go to documents", run: () => navigate(paths.documents) },
    { icon: "search", label: "Go to search", run: () => navigate(paths.search("")) },
    { icon: "settings", label: "Go to settings", run: () => navigate(paths.settings) },
  );
  if (holds(role, "member")) {
    offered.push({ icon: "rule", label: "Go to rules", run: () => navigate(paths.rules) });
  }
  for (const theme of THEMES) {
    offered.push({ icon: "theme", label: `Use the ${theme} theme`, run: () => chooseTheme(theme) });
  }
  return offered;
}
