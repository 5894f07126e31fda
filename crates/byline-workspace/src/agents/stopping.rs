//! Stop, which ends all that is at work in a thread and in the threads under it.

use byline_access::{WriteAction, WritePermit};
use byline_store::tables::{RunRow, StopRow, ThreadRow, TurnRow};
use byline_types::api::{Nothing, Page, Run, Turn};
use byline_types::id::{RunId, Seq, ThreadId};

use crate::agents::{runs, turns};
use crate::kernel::{Reading, Result, Writing};

pub fn stop_thread(op: &Writing, thread: ThreadId, _: Nothing) -> Result<Page<Turn>> {
    stop_within(op, &op.authorize(WriteAction::StopTurn, thread)?, thread).map(Page::whole)
}

/// A follow-up works in the same thread and folder, and would finish what was to be stopped.
pub fn cancel_run(op: &Writing, id: RunId, _: Nothing) -> Result<Run> {
    let thread = op.find::<RunRow>(id)?.thread_id;
    stop_within(op, &op.authorize(WriteAction::StopRun, thread)?, thread)?;
    runs::show(op, op.find(id)?)
}

/// Whether a stop has come since the entry at `seq`. The director may get to that entry only later.
pub(crate) fn is_stopped_since(op: &Reading, thread: ThreadId, seq: Seq) -> Result<bool> {
    for id in op.tx.require::<ThreadRow>(thread)?.ancestors.into_iter().chain([thread]) {
        if op.tx.get::<StopRow>(id)?.is_some_and(|stop| seq <= stop.seq) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn stop_within(op: &Writing, permit: &WritePermit, thread: ThreadId) -> Result<Vec<Turn>> {
    op.with(permit).put(&StopRow { thread_id: thread, seq: op.tx.head() })?;
    let is_within = |id: ThreadId| -> Result<bool> {
        Ok(id == thread || op.tx.require::<ThreadRow>(id)?.ancestors.contains(&thread))
    };
    for run in op.tx.all(RunRow::unsettled())? {
        if !run.status.is_final() && is_within(run.thread_id)? {
            let permit = op.authorize(WriteAction::StopRun, run.thread_id)?;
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
