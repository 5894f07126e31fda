// What is at work in a run's thread: its runs, those under it, and the bots that answer in it.

/** @import { Entry, Run } from "byline-api" */
/** @import { Workspace } from "../workspace/workspace.js" */
import { follow } from "../api/follow.js";
import { ignoreProblem } from "../api/problem.js";
import { Live } from "../page/live.js";
import { isTurnFact } from "../turns/open.js";

/** @type {WeakSet<Workspace>} */
const followed = new WeakSet();

/** @param {Run} run */
export function isUnfinished({ status }) {
  return status === "queued" || status === "running";
}

/**
 * Whether Stop has anything to end in a thread.
 * @param {Workspace} workspace
 * @param {string} threadId
 * @param {AbortSignal} lifetime
 */
export function followActivity(workspace, threadId, lifetime) {
  const { api, stream, runs, threads } = workspace;
  const isBusy = new Live(false);
  let hasTurns = false;

  /** @param {Run} run */
  function isWithin(run) {
    /** @type {string | null | undefined} */
    let above = run.parentThreadId;
    while (above && above !== threadId) {
      above = threads.get(above)?.parentThreadId;
    }
    return run.threadId === threadId || above === threadId;
  }

  const decide = () => isBusy.set(hasTurns || runs.all().filter(isUnfinished).some(isWithin));
  followUnfinishedRuns(workspace);
  runs.watch(decide, lifetime);
  threads.watch(decide, lifetime);
  follow(
    stream,
    lifetime,
    (entry) => entry.threadId === threadId && isTurnFact(entry),
    () => api.get(`/threads/${threadId}/turns`),
  ).then((turns) => {
    turns.watch(({ items }) => {
      hasTurns = items.some(({ ambient }) => !ambient);
      decide();
    }, lifetime);
  }, ignoreProblem);
  return isBusy;
}

/**
 * A thread names only the last run that began in it, and not the follow-ups that wait. So from the
 * first run that it shows, a tab keeps track of all that have not ended.
 * @param {Workspace} workspace
 */
function followUnfinishedRuns(workspace) {
  const { api, stream, runs, threads } = workspace;
  if (followed.has(workspace)) {
    return;
  }
  followed.add(workspace);

  /** @param {Entry} entry */
  function hear({ payload, via }) {
    if (payload.type === "signal.thread.child_started") {
      runs.refresh(String(payload.runId));
      threads.find(String(payload.childThreadId)).catch(ignoreProblem);
    }
    return runs.get(via.id)?.status === "queued" ? [via.id] : [];
  }

  stream.entries.listen((entries) => {
    // Nothing is logged when a run leaves the queue, so its first entries say so.
    new Set(entries.flatMap(hear)).forEach((id) => runs.refresh(id));
  });
  api.list("/unfinished-runs").then((all) => {
    for (const { id, parentThreadId } of all) {
      runs.refresh(id);
      threads.find(parentThreadId).catch(ignoreProblem);
    }
  }, ignoreProblem);
}
