// What a signed-in tab knows, kept current by the workspace's stream.

/** @import { Attachment, Entry, Group, Member, ProposalDetail, Role, Run, Thread } from "byline-api" */
/** @import { Api } from "../api/client.js" */
/** @import { Memory } from "../page/memory.js" */
import { Directory } from "../api/directory.js";
import { ignoreProblem } from "../api/problem.js";
import { Stream } from "../api/stream.js";
import { hasUnshelved } from "../attachments/shelf.js";
import { hasChosenFiles } from "../attachments/tray.js";
import { Inbox } from "../inbox/inbox.js";
import { Presence } from "../members/presence.js";
import { askBeforeClosing } from "../page/closing.js";
import { hasUnsentForm } from "../page/form.js";
import { Live } from "../page/live.js";
import { claimMemory } from "../page/memory.js";
import { Marks } from "../threads/marks.js";
import { Outbox } from "../threads/outbox.js";
import { JoinedThreads } from "../threads/joined.js";
import { Drafts } from "../turns/drafts.js";
import { Lockout } from "./lockout.js";
import { keepUp } from "./keep-up.js";

/**
 * @typedef {object} Workspace
 * @property {Api} api
 * @property {Stream} stream
 * @property {Member} me
 * @property {Memory} memory What the browser keeps for them, until they sign out.
 * @property {Live<Role | null>} role The signed-in person's.
 * @property {Directory<Member>} members
 * @property {Directory<Group>} groups
 * @property {Presence} presence
 * @property {Directory<Thread>} threads Only those in the sidebar, or that have been shown.
 * @property {JoinedThreads} joined
 * @property {Directory<Run>} runs Only those that have been shown, or are unfinished.
 * @property {Directory<ProposalDetail>} proposals Only those that have been opened.
 * @property {Directory<Attachment>} attachments Only those that have been shown.
 * @property {Inbox} inbox
 * @property {Marks} marks
 * @property {Drafts} drafts
 * @property {Outbox} outbox
 * @property {Lockout} lockout
 */

/**
 * @param {Api} api
 * @param {() => void} restart
 * @returns {Promise<Workspace>}
 */
export async function openWorkspace(api, restart) {
  const me = await api.get("/me");
  const memory = claimMemory(me.id);
  const stream = new Stream(api, me.id, restart);
  const drafts = new Drafts(stream);
  await stream.connect();

  const role = new Live(me.role ?? null);
  /** @type {Directory<Thread>} */
  const threads = new Directory(api, "/threads");
  /** @type {Directory<Run>} */
  const runs = new Directory(api, "/runs");
  const marks = new Marks(api, stream, me.id);
  const basics = { api, stream, me, role, threads, runs, marks };
  /** @type {Workspace} */
  const workspace = {
    ...basics,
    memory,
    members: new Directory(api, "/members"),
    groups: new Directory(api, "/groups"),
    presence: new Presence(api, stream),
    joined: new JoinedThreads(basics),
    proposals: new Directory(api, "/proposals"),
    attachments: new Directory(api, "/attachments"),
    inbox: new Inbox(basics),
    drafts,
    outbox: new Outbox(api, memory),
    lockout: new Lockout(api, me.id, role),
  };
  const { members, groups, joined, inbox, lockout } = workspace;
  askBeforeClosing(
    () => memory.hasUnstored() || hasUnshelved() || hasChosenFiles(me.id) || hasUnsentForm(),
    api.lifetime,
  );
  members.watch(() => role.set((members.get(me.id) ?? me).role ?? null), api.lifetime);
  stream.entries.listen((entries) => entries.forEach((entry) => takeIn(workspace, entry)));
  const lists = [members.loadAll(), groups.loadAll().catch(ignoreProblem), joined.refresh()];
  await Promise.all([...lists, inbox.refresh(), lockout.check()]);
  // The stream passes over all that they could not see meanwhile.
  lockout.guardrails.onChange((names) => names || restart(), api.lifetime);
  keepUp(workspace);
  return workspace;
}

/**
 * @param {Workspace} workspace
 * @param {Entry} entry
 */
function takeIn({ stream, members, groups, runs }, { payload, resourceId, via }) {
  /** @param {string} id */
  const refreshRun = (id) => runs.has(id) && runs.refresh(id);
  switch (payload.type) {
    case "signal.member.joined":
    case "signal.member.role_changed":
    case "signal.member.removed":
    case "signal.member.suspended":
    case "signal.member.reactivated":
    case "signal.member.profile_changed":
      members.refresh(String(resourceId));
      break;
    case "signal.group.changed":
      groups.refresh(String(resourceId));
      break;
    case "signal.group.removed":
      groups.forget([String(resourceId)]);
      break;
    case "signal.guardrail.added":
    case "signal.guardrail.removed":
      stream.access.send();
      break;
    case "signal.thread.child_finished":
    case "signal.run.patched":
    case "signal.run.cancelled":
    case "signal.run.timed_out":
      refreshRun(String(payload.runId));
      break;
    case "signal.thread.status_changed":
      refreshRun(via.id);
      break;
  }
}
