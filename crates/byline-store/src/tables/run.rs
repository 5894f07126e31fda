use byline_core::authority::Authority;
use byline_types::Timestamp;
use byline_types::api::{RunKind, RunStatus};
use byline_types::id::{EntryId, PrincipalId, RunId, Seq, ThreadId};

use crate::sql::{Query, json_fields, query, record, text_fields};

text_fields!(RunKind, RunStatus);
json_fields!(Authority);

record! {
    RunRow in "runs" {
        written_by [
            StartRun, StopRun, Record, HandOver, RunSandboxes, ReconcileRuns;
            KeyRevoked, MemberRemoved, TurnSettled, RuleRunCancelled
        ]
        belongs_to [thread_id, parent_thread_id]
        key { id: RunId }
        kind: RunKind,
        status: RunStatus,
        thread_id: ThreadId,
        parent_thread_id: ThreadId,
        agent_id: PrincipalId,
        /// What its starter held in the parent thread.
        authority: Authority,
        /// The entry that announces it in the parent thread.
        started_by: EntryId,
        created_at: Timestamp,
        /// Where its handover pair begins.
        handover_seq: Option<Seq>,
    }
}

impl RunRow {
    /// Runs whose end has not yet reached their parent thread.
    pub fn unsettled() -> Query<Self> {
        query!("handover_seq IS NULL")
    }

    /// Those that work in a thread, or report to it.
    pub fn around(thread: ThreadId) -> Query<Self> {
        query!("thread_id = ? OR parent_thread_id = ?", thread, thread)
    }

    /// A thread's own: its first run, and the follow-ups.
    pub fn in_thread(thread: ThreadId) -> Query<Self> {
        query!("thread_id = ?", thread)
    }
}

record! {
    /// What changes with each of a run's entries. No decision rests on it.
    RunProgressRow in "run_progress" {
        written_by [
            StartRun, StopRun, PostMessage, Record, RunSandboxes, ReconcileRuns;
            KeyRevoked, MemberRemoved, TurnSettled, RuleRunCancelled
        ]
        key { id: RunId }
        /// When its token last wrote. `None` once it is cancelled: nobody waits for its runner.
        heard_at: Option<Timestamp>,
        /// The entry whose text will be its report.
        report_seq: Option<Seq>,
    }
}
