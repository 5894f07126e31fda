//! What a sandbox run takes over from the earlier runs in its thread.

use byline_access::ReadAction;
use byline_core::mask::REDACTED;
use byline_store::tables::{PatchRow, RunRow, SandboxJob, SandboxRow};
use byline_types::api::RunStatus;
use byline_types::id::RunId;

use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Reading, Result};

pub struct History {
    pub is_follow_up: bool,
    /// The branch or the tag that the thread's work was asked to start from.
    pub reference: Option<String>,
    /// The thread's branch, unless the environment lets it push to `reference`.
    pub own_branch: String,
    pub has_pushed: bool,
    pub pull_request: Option<String>,
    /// What the thread's first run was asked, which all of its readers can see.
    pub first_task: Option<String>,
    /// The latest completed run that has a patch.
    pub last_patch: Option<RunId>,
}

pub(super) fn of(op: &Reading, run: &RunRow, sandbox: &SandboxRow) -> Result<History> {
    let mut earlier = op.tx.all(RunRow::in_thread(run.thread_id))?;
    earlier.retain(|other| other.started_by < run.started_by);
    earlier.sort_by_key(|other| other.started_by);
    let mut history = History {
        is_follow_up: !earlier.is_empty(),
        reference: sandbox.reference.clone(),
        own_branch: format!("byline/{}", earlier.first().unwrap_or(run).id),
        has_pushed: false,
        pull_request: None,
        first_task: None,
        last_patch: None,
    };
    for RunRow { id, status, .. } in earlier {
        let SandboxRow { job, branch, pull_request, patch_bytes, .. } = op.tx.require(id)?;
        if let SandboxJob::Task(task) = job {
            history.first_task = Some(task).filter(|task| task != REDACTED);
        }
        history.has_pushed |= branch.is_some();
        if let Some(own) = branch.filter(|branch| Some(branch) != sandbox.reference.as_ref()) {
            history.own_branch = own;
        }
        history.pull_request = pull_request.or(history.pull_request);
        if status == RunStatus::Completed && patch_bytes.is_some() {
            history.last_patch = Some(id);
        }
    }
    Ok(history)
}

/// A run's patch, unless it has been redacted.
pub fn patch(op: &Reading, id: RunId) -> Result<Option<Vec<u8>>> {
    op.authorize(ReadAction::FindWork, WORKSPACE)?;
    Ok(op.tx.get::<PatchRow>(id)?.map(|row| row.body).filter(|body| body != REDACTED.as_bytes()))
}
