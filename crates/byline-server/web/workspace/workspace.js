// What a signed-in tab knows, kept current by the workspace's stream.

/** @import { Attachment, Entry, Member, ProposalDetail, Role, Run, Thread } from "byline-api" */
/** @import { Api } from "../api/client.js" */
/** @import { Memory } from "../page/memory.js" */
import { Directory } from "../api/directory.js";
import { ignoreProblem } from "../api/problem.js";
import { Stream } from "../api/stream.js";
import { hasChosenFiles } from "../attachments/tray.js";
import { Inbox } from "../inbox/inbox.js";
import { askBeforeClosing } from "../page/closing.js";
import { hasUnsentForm } from "../page/form.js";
import { Live } from "../page/live.js";
import { claimMemory } from "../page/memory.js";
import { Marks } from "../threads/marks.js";
import { Outbox } from "../threads/outbox.js";
import { Drafts } from "../turns/drafts.js";
import { Lockout } from "./lockout.js";

/**
 * @typedef {object} Workspace
 * @property {Api} api
 * @property {Stream} stream
 * @property {Member} me
 * @property {Memory} memory What the browser keeps for them, until they sign out.
 * @property {Live<Role | null>} role The signed-in person's.
 * @property {Directory<Member>} members
 * @property {Directory<Thread>} threads
 * @property {Directory<Run>} runs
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
  askBeforeClosing(
    () => memory.hasUnstored() || hasChosenFiles(me.id) || hasUnsentForm(),
    api.lifetime,
  );
  const stream = new Stream(api, restart);
  const drafts = new Drafts(stream);
  await stream.connect();

  const role = new Live(me.role ?? null);
  /** @type {Workspace} */
  const workspace = {
    api,
    stream,
    me,
    memory,
    role,
    members: new Directory(api, "/members"),
    threads: new Directory(api, "/threads"),
    runs: new Directory(api, "/runs"),
    proposals: new Directory(api, "/proposals"),
    attachments: new Directory(api, "/attachments"),
    inbox: new Inbox(api, stream, me),
    marks: new Marks(api, stream, me.id),
    drafts,
    outbox: new Outbox(api, memory),
    lockout: new Lockout(api, me.id, role),
  };
  const { members, threads, inbox, marks, lockout } = workspace;
  members.watch(() => role.set((members.get(me.id) ?? me).role ?? null), api.lifetime);
  stream.entries.listen((entries) => entries.forEach((entry) => takeIn(workspace, entry)));
  // A guardrail may forbid someone their inbox, and the rest must still open.
  const loadOwn = () => {
    return Promise.all([inbox.refresh(), marks.loadAll().catch(ignoreProblem), lockout.check()]);
  };
  await Promise.all([members.loadAll(), threads.loadAll(), loadOwn()]);
  // The stream passes over all that they could not see meanwhile.
  lockout.guardrails.onChange((names) => names || restart(), api.lifetime);

  // Someone who loses a thread is not sent the entry that says so.
  const recheck = () => document.hidden || threads.loadAll().catch(ignoreProblem);
  document.addEventListener("visibilitychange", recheck, { signal: api.lifetime });
  // What is read in another tab, or on another device, is not in the log either.
  addEventListener("focus", loadOwn, { signal: api.lifetime });
  return workspace;
}

/**
 * An entry only says what to read again. What is shown is always the server's own answer.
 * @param {Workspace} workspace
 * @param {Entry} entry
 */
function takeIn(workspace, { payload, resourceId, threadId, via }) {
  const { me, members, threads, marks, runs, proposals, lockout } = workspace;
  const about = resourceId ?? threadId ?? "";
  // Who cannot see a held proposal changes with any grant, and with who is a member.
  if (/^signal\.(access|member)\./.test(payload.type)) {
    proposals.all().forEach(({ id, disclosesTo }) => disclosesTo && proposals.refresh(id));
  }
  switch (payload.type) {
    case "signal.member.joined":
    case "signal.member.role_changed":
    case "signal.member.removed":
      members.refresh(about);
      break;
    case "signal.guardrail.added":
    case "signal.guardrail.removed":
      threads.loadAll().catch(ignoreProblem);
      void lockout.check();
      break;
    case "signal.thread.created":
    case "signal.thread.changed":
    case "signal.thread.resolved":
    case "signal.thread.reopened":
    case "signal.access.granted":
      if (about.startsWith("thr_")) {
        threads.refresh(about);
        if (payload.principalId === me.id) {
          marks.loadAll().catch(ignoreProblem);
        }
      }
      break;
    case "signal.proposal.released":
    case "signal.proposal.closed":
      if (proposals.has(about)) {
        proposals.refresh(about);
      }
      break;
    case "signal.artifact.changed":
      // New reviewers change who may accept.
      for (const { id, artifactId, status } of proposals.all()) {
        if (artifactId === about && status === "pending") {
          proposals.refresh(id);
        }
      }
      break;
    case "signal.thread.child_finished":
    case "signal.run.cancelled":
    case "signal.run.timed_out":
      runs.refresh(String(payload.runId));
      break;
    case "signal.thread.status_changed":
      if (via.kind === "run") {
        runs.refresh(via.id);
      }
      break;
  }
}
