/** @import { Page } from "./routes.js" */
/** @import { Workspace } from "./workspace.js" */
import { openInviteDialog } from "../members/invite.js";
import { holds } from "../members/roles.js";
import { button, emptyState } from "../page/controls.js";
import { el, fill } from "../page/dom.js";
import { Live } from "../page/live.js";
import { slug } from "../page/router.js";
import { openNewThreadDialog } from "../threads/create.js";
import { topLevel } from "../threads/lineage.js";

/**
 * @param {Workspace} workspace
 * @param {AbortSignal} lifetime
 * @returns {Promise<Page>}
 */
export async function homePage(workspace, lifetime) {
  const { threads, role, me, lockout } = workspace;
  const element = el("div", { class: "home" });
  const start = button("button primary", () => openNewThreadDialog(workspace), "Start a thread");
  const invite = button("button", () => openInviteDialog(workspace), "Invite someone");
  const hasThreads = new Live(false);

  function draw() {
    if (lockout.guardrails.value) {
      fill(element, emptyState("The threads are hidden", "Remove the guardrail to see them."));
      return;
    }
    start.hidden = !holds(role.value, "member");
    invite.hidden = !holds(role.value, "admin");
    const next = advice(hasThreads.value, !start.hidden);
    fill(element, emptyState(`Welcome, ${me.name}`, next, start, invite));
  }

  threads.watch(() => hasThreads.set(topLevel(threads.all()).length > 0), lifetime);
  hasThreads.onChange(draw, lifetime);
  lockout.guardrails.onChange(draw, lifetime);
  role.watch(draw, lifetime);
  return { title: new Live(slug), element };
}

/**
 * @param {boolean} hasThreads
 * @param {boolean} mayCreate
 */
function advice(hasThreads, mayCreate) {
  if (hasThreads) {
    return `Choose a thread from the list${mayCreate ? ", or start a new one" : " to read it"}.`;
  }
  return mayCreate
    ? "A thread is where people, bots and coding agents work together. Start the first one."
    : "There is nothing to read yet. Ask a member to start a thread, or to add you to one.";
}
