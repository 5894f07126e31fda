// What each fact does to the inbox. For what the server files or takes away itself, it sends a hint.

/** @import { Entry, InboxItem, Thread } from "byline-api" */
/** @import { Directory } from "../api/directory.js" */
/** @import { LiveList } from "../api/live-list.js" */

/**
 * @param {LiveList<InboxItem>} list
 * @param {Entry} entry
 * @param {{id: string, isAdmin: boolean, threads: Directory<Thread>}} reader
 */
export function applyFact(list, { id, payload, resourceId: about, threadId }, reader) {
  /** @param {InboxItem} item A side thread's title may be made of the message that it hangs from. */
  function mayHangFromIt({ threadId: own }) {
    const thread = reader.threads.get(own ?? "");
    return own && own !== threadId && (!thread || thread.rootEntryId === about);
  }
  switch (payload.type) {
    case "signal.proposal.opened":
    case "signal.approval.requested":
    case "signal.call.waiting":
      return list.fetch([id]);
    case "signal.proposal.released":
      void list.remove((item) => item.proposalId === about);
      return list.fetch([id]);
    case "signal.proposal.closed":
      return list.remove((item) => item.proposalId === about);
    case "signal.approval.given":
      return list.reread((item) => item.approvalId === payload.approvalId);
    case "signal.approval.closed":
      return list.remove((item) => item.approvalId === payload.approvalId);
    case "signal.call.closed":
      return list.remove((item) => item.callId === payload.callId);
    case "signal.rule.resumed_run":
    case "signal.rule.finished":
      return payload.status !== "failed" && list.remove((item) => item.ruleRunId === about);
    case "signal.thread.changed":
      return list.reread((item) => item.threadId === threadId);
    case "signal.message.edited":
      return list.reread((item) => item.messageId === about || mayHangFromIt(item));
    case "signal.entry.redacted":
      return list.reread((item) => {
        // A run's title may be made of its task.
        const isInRun = about?.startsWith("run_") && item.threadId === threadId;
        return item.id === about || item.proposalId === about || isInRun || mayHangFromIt(item);
      });
    case "signal.artifact.redacted":
      return list.reread((item) => item.proposalId);
    case "signal.member.role_changed":
    case "signal.member.removed":
      // What someone can no longer decide falls to the admins.
      return (about === reader.id || reader.isAdmin) && list.refresh();
    // Whoever had approved other words is asked again, and an approval may name a group.
    case "signal.approval.amended":
    case "signal.group.changed":
    case "signal.group.removed":
    case "signal.artifact.changed":
    case "signal.artifact.archived":
      return list.refresh();
    default:
      return false;
  }
}
