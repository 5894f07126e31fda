/** @import { ThreadView } from "./page.js" */
import { mayManage } from "../members/roles.js";
import { button } from "../page/controls.js";
import { attempt } from "../page/dialog.js";
import { el, words } from "../page/dom.js";
import { pageHeader } from "../page/frame.js";
import { menuButton } from "../page/menu.js";
import { paths } from "../page/router.js";
import { runControls } from "../runs/controls.js";
import { startRunButton } from "../runs/start.js";
import { threadCommands } from "./commands.js";
import { grantsButton } from "./grants.js";
import { isChannel } from "./lineage.js";
import { threadLink } from "./link.js";

/** @param {ThreadView} view */
export function threadHeader(view) {
  const { workspace, thread, access, lifetime } = view;
  const title = words("");
  view.title.watch((text) => {
    title.textContent = text;
    title.title = text;
  }, lifetime);

  const current = () => workspace.threads.get(thread.id) ?? thread;
  const { parentThreadId, rootEntryId } = thread;
  const within = rootEntryId ? "Side thread in " : "A run in ";
  const parent = parentThreadId && el("span", {}, within, threadLink(view, parentThreadId));
  const back = parentThreadId && rootEntryId ? paths.entry(parentThreadId, rootEntryId) : undefined;
  const about = el("p", { class: "parent clipped", dir: "auto" });
  workspace.threads.watch(() => {
    about.textContent = about.title = current().description ?? "";
  }, lifetime);
  return pageHeader(
    { title, parent, about, back },
    resolvedBadge(view),
    isChannel(thread) && joinButton(view),
    !thread.runId && startRunButton(view),
    thread.runId && runControls(view, thread.id, thread.runId),
    !thread.runId && !rootEntryId && suggestSwitch(view),
    thread.private && grantsButton(workspace, access, lifetime),
    !thread.runId && menuButton("Thread options", () => threadCommands(workspace, current())),
  );
}

/** @param {ThreadView} view */
function joinButton({ workspace: { marks, threads }, thread: { id }, lifetime }) {
  const join = () => attempt("You did not join", () => marks.change(id, { joined: true }));
  const element = button("button primary", join, "Join");
  function draw() {
    element.hidden = Boolean(
      marks.of(id).joined || marks.areForbidden || threads.get(id)?.archived,
    );
  }
  marks.changes.listen(draw, lifetime);
  threads.watch(draw, lifetime);
  return element;
}

/** @param {ThreadView} view */
function resolvedBadge({ workspace: { threads }, thread, lifetime }) {
  const element = el("span", { class: "badge resolved" }, "Resolved");
  threads.watch(() => (element.hidden = !threads.get(thread.id)?.resolved), lifetime);
  return element;
}

/**
 * Everyone sees that suggest mode is on, and those who manage the thread can change it.
 * @param {ThreadView} view
 */
function suggestSwitch({ workspace, thread, access, lifetime }) {
  const { api, threads, role } = workspace;
  const isOn = () => (threads.get(thread.id) ?? thread).suggest;
  const element = button("switch", toggle, "Suggest");
  element.role = "switch";
  element.title = "In suggest mode, what bots and rules change from here becomes a proposal.";

  function toggle() {
    return attempt("Suggest mode was not changed", async () => {
      threads.put(await api.patch(`/threads/${thread.id}`, { suggest: !isOn() }));
    });
  }

  function draw() {
    element.ariaChecked = String(isOn());
    element.disabled = !access.mayPost.value || !mayManage(workspace, thread);
    element.hidden = element.disabled && !isOn();
  }

  role.onChange(draw, lifetime);
  access.mayPost.onChange(draw, lifetime);
  threads.watch(draw, lifetime);
  return element;
}
