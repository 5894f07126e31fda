//! Runs: work done in a child thread and handed over to its parent.

use super::{Nothing, Page, Paging};
use crate::id::{PrincipalId, RunId, ThreadId};
use crate::{Timestamp, string_enum};

string_enum! {
    pub open enum RunStatus {
        Queued = "queued",
        Running = "running",
        Completed = "completed",
        Failed = "failed",
        Cancelled = "cancelled",
    }
}

impl RunStatus {
    pub fn is_final(self) -> bool {
        matches!(self, Self::Completed | Self::Failed | Self::Cancelled)
    }
}

string_enum! {
    #[derive(Default)]
    pub open enum RunKind {
        /// On the caller's own machine.
        #[default]
        Local = "local",
        /// On the server, in an environment.
        Sandbox = "sandbox",
    }
}

answer! {
    pub struct Run {
        pub id: RunId,
        pub kind: RunKind,
        pub status: RunStatus,
        pub thread_id: ThreadId,
        pub parent_thread_id: ThreadId,
        /// Who its token writes as.
        pub agent_id: PrincipalId,
        /// Whose authority it uses.
        pub principal_id: PrincipalId,
        pub created_at: Timestamp,
        /// Whether its end has reached the parent thread.
        pub handed_over: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub environment: Option<String>,
        /// What it changed in its repository.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub patch: Option<PatchInfo>,
        /// Writes in the run's thread until the run ends. Shown once, at the start.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub token: Option<String>,
        /// Reports the run's end. Keep it from the agent. Shown once, at the start.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub handover_token: Option<String>,
        /// How long the run may be silent before it is ended. Shown at the start.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub stuck_after_seconds: Option<u64>,
    }

    pub struct PatchInfo {
        pub bytes: usize,
        /// The branch that it was pushed to.
        pub branch: Option<String>,
        /// The web address of that branch's pull request.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub pull_request: Option<String>,
    }
}

request! {
    pub struct NewRun {
        pub kind: RunKind,
        pub parent_thread_id: ThreadId,
        pub title: String,
        /// For a sandbox.
        pub environment: Option<String>,
        /// For a sandbox.
        pub task: Option<String>,
        /// For a sandbox: the branch or the tag to start from, in place of its environment's.
        #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
        pub reference: Option<String>,
    }
}

impl NewRun {
    pub fn local(parent_thread_id: ThreadId, title: String) -> Self {
        Self {
            kind: RunKind::Local,
            parent_thread_id,
            title,
            environment: None,
            task: None,
            reference: None,
        }
    }
}

/// Answers with a run's patch, as `git apply` reads it.
pub const PATCH_PATH: &str = "/runs/{id}/patch";

routes! {
    /// Starts a run in a new child thread.
    START_RUN: Post "/runs", ((), NewRun) -> 201 Run;
    /// Lists the runs in threads that the caller may read.
    LIST_RUNS: Get "/runs", ((), Paging) -> 200 Page<Run>;
    /// Lists those of them that are queued or running.
    LIST_UNFINISHED_RUNS: Get "/unfinished-runs", ((), Paging) -> 200 Page<Run>;
    /// Shows a run.
    GET_RUN: Get "/runs/{id}", (RunId, Nothing) -> 200 Run;
    /// Cancels a run, with all else that is at work in its thread and under it.
    CANCEL_RUN: Post "/runs/{id}/cancel", (RunId, Nothing) -> 200 Run;
}
