//! Stop, which ends all that is at work in a thread and in the threads under it.

use byline_access::WriteAction;
use byline_store::tables::{RunRow, SandboxRow, ThreadRow, TurnRow};
use byline_types::api::{Nothing, Page, Run, Turn};
use byline_types::id::{RunId, ThreadId};

use crate::agents::{runs, turns};
use crate::kernel::{Result, Writing};

pub fn stop_thread(op: &Writing, thread: ThreadId, _: Nothing) -> Result<Page<Turn>> {
    op.authorize(WriteAction::StopTurn, thread)?;
    stop_within(op, thread).map(Page::whole)
}

/// A follow-up works in the same thread and folder, and would finish what was to be stopped.
pub fn cancel_run(op: &Writing, id: RunId, _: Nothing) -> Result<Run> {
    let thread = op.find::<RunRow>(id)?.thread_id;
    op.authorize(WriteAction::StopRun, thread)?;
    stop_within(op, thread)?;
    runs::show(op, op.find(id)?)
}

fn stop_within(op: &Writing, thread: ThreadId) -> Result<Vec<Turn>> {
    let is_within = |id: ThreadId| -> Result<bool> {
        Ok(id == thread || op.tx.require::<ThreadRow>(id)?.ancestors.contains(&thread))
    };
    for run in op.tx.all(RunRow::unsettled())? {
        if !run.status.is_final() && is_within(run.thread_id)? {
            let permit = op.authorize(WriteAction::StopRun, run.thread_id)?;
            // Its handover would wake the bot that delegated it, in a thread that is being stopped.
            if let Some(sandbox) = op.tx.get::<SandboxRow>(run.id)?
                && is_within(run.parent_thread_id)?
            {
                op.with(&permit).put(&SandboxRow { wakes: false, ..sandbox })?;
            }
            runs::stop(op, &permit, run, "it was stopped")?;
        }
    }
    let mut stopped = Vec::new();
    for turn in op.tx.all(TurnRow::unsettled())? {
        // A turn that stops the work around it goes on, to say that it has.
        let is_callers = op.subject.stamp().via.id == turn.id.to_string();
        if !is_callers && is_within(turn.thread_id)? {
            stopped.push(turns::stop(op, turn.id, Nothing {})?);
        }
    }
    Ok(stopped)
}
