//! A run's end reaches its parent thread once, as a pair by the system agent. The runner reports
//! it, or else the reconciler does, and whoever is first wins.

use byline_access::{ReadAction, WriteAction, WritePermit};
use byline_core::authority::Reach;
use byline_store::Placement;
use byline_store::tables::{RunProgressRow, RunRow, SandboxRow, ThreadRow};
use byline_types::Timestamp;
use byline_types::api::{RunKind, RunStatus};
use byline_types::entry::{Chat, Fact, Handover, ViaKind};
use byline_types::id::{RunId, ThreadId};
use byline_types::time::DAY;

use crate::agents::runs;
use crate::agents::sandboxes::steering;
use crate::conversation::entries::{self, Receipt};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::troubles::Troubles;
use crate::kernel::{Reading, Result, Writing, waiting};

const RECONCILER: &str = "reconciler";

/// Whether this is the one pair, in the one thread, that the caller's token is good for.
pub(crate) fn is_callers(op: &Reading, thread: ThreadId, handover: Handover) -> Result<bool> {
    let named = (handover.run_id, handover.child_thread_id, thread);
    let run = runs::of_token(op, ViaKind::Handover)?;
    Ok(run.is_some_and(|run| named == (run.id, run.thread_id, run.parent_thread_id)))
}

pub(crate) fn report(op: &Writing, handover: Handover) -> Result<Receipt> {
    let run: RunRow = op.tx.require(handover.run_id)?;
    let permit = op.authorize(WriteAction::HandOver, run.parent_thread_id)?;
    // A run that someone stopped stays stopped, though its runner gets here before the reconciler.
    let stopped = op.tx.require::<RunProgressRow>(run.id)?.heard_at.is_none();
    store(op, &permit, run, if stopped { RunStatus::Cancelled } else { handover.status })
}

fn store(op: &Writing, permit: &WritePermit, run: RunRow, status: RunStatus) -> Result<Receipt> {
    if let Some(first) = run.handover_seq {
        return entries::span(op, first, first + 1).map(Receipt::of);
    }
    let handover = Handover { child_thread_id: run.thread_id, run_id: run.id, status };
    let chat = Chat { text: last_words(op, &run)?, handover: Some(handover), ..Chat::default() };
    let placement =
        Placement { thread: Some(run.parent_thread_id), about: None, cause: Some(run.started_by) };
    let writer = op.with(permit);
    let (_, finished) = writer.append(placement, Fact::ChildFinished(handover).into())?;
    let (_, chat) = writer.append(placement, chat.into())?;
    writer.put(&RunRow { status, handover_seq: Some(finished.seq), ..run })?;
    waiting::wake(op, permit, handover.run_id)?;
    Ok(Receipt::of(vec![finished, chat]))
}

/// The text of a run's handover, as it now stands in the log.
pub(crate) fn report_of(op: &Reading, run: &RunRow) -> Result<String> {
    let chat = run.handover_seq.map(|first| op.tx.entry_at(first + 1)).transpose()?.flatten();
    let chat = chat.map(|chat| chat.parse()).transpose()?;
    Ok(chat.and_then(|chat| chat.payload.text().map(String::from)).unwrap_or_default())
}

/// The report is the child's words, so they go in only if its principal could still post them.
fn last_words(op: &Reading, run: &RunRow) -> Result<String> {
    let report = op.tx.require::<RunProgressRow>(run.id)?.report_seq;
    let entry = report.map(|seq| op.tx.entry_at(seq)).transpose()?.flatten();
    match entry {
        Some(entry)
            if op.would_allow(
                &run.authority,
                WriteAction::PostMessage,
                run.parent_thread_id,
            )? =>
        {
            Ok(entry.parse()?.payload.text().unwrap_or_default().to_owned())
        }
        _ => Ok(String::new()),
    }
}

/// When the reconciler is to step in for each unsettled run, unless it is heard from first.
///
/// Silence counts only from `listening_since`: no run can be heard while the server is down.
pub fn deadlines(op: &Reading, listening_since: Timestamp) -> Result<Vec<(RunId, Timestamp)>> {
    op.authorize(ReadAction::FindWork, WORKSPACE)?;
    let (runs, troubles) = (op.tx.all(RunRow::unsettled())?, Troubles::of(op, RECONCILER)?);
    // One whose deadline cannot be read is due, and is then set aside.
    let due = |run: &RunRow| deadline(op, run, listening_since).unwrap_or_default();
    runs.iter().map(|run| Ok((run.id, troubles.due(op, run.id, due(run))?))).collect()
}

fn deadline(op: &Reading, run: &RunRow, listening_since: Timestamp) -> Result<Timestamp> {
    Ok(match op.tx.require::<RunProgressRow>(run.id)?.heard_at {
        Some(_) if ends_with_its_parent(op, run)? => Timestamp::EPOCH,
        // A sandbox that waits for room has no runner yet to be silent.
        Some(_) if (run.kind, run.status) == (RunKind::Sandbox, RunStatus::Queued) => {
            op.now() + DAY
        }
        Some(heard_at) => heard_at.max(listening_since) + op.shared.settings.stuck_after,
        None => Timestamp::EPOCH,
    })
}

fn ends_with_its_parent(op: &Reading, run: &RunRow) -> Result<bool> {
    let Some(id) = op.tx.require::<ThreadRow>(run.parent_thread_id)?.run_id else {
        return Ok(false);
    };
    let parent: RunRow = op.tx.require(id)?;
    let cancelled_since =
        parent.status == RunStatus::Cancelled && parent.handover_seq > Some(run.started_by.seq());
    let began_with_its_token = run.authority.reach == Reach::Run(parent.thread_id);
    Ok(cancelled_since || (began_with_its_token && parent.status.is_final()))
}

/// Ends a run whose deadline has passed, and stores its handover. Otherwise it does nothing.
pub fn reconcile(op: &Writing, id: RunId, listening_since: Timestamp) -> Result<()> {
    let permit = op.authorize(WriteAction::ReconcileRuns, WORKSPACE)?;
    let run: RunRow = op.tx.require(id)?;
    let place = (id, Some(run.parent_thread_id));
    let ending = || end_if_overdue(op, &permit, run, listening_since);
    Troubles::of(op, RECONCILER)?.attempt((op, &permit), place, ending).map(drop)
}

fn end_if_overdue(
    op: &Writing,
    permit: &WritePermit,
    mut run: RunRow,
    listening_since: Timestamp,
) -> Result<()> {
    if run.handover_seq.is_some() || deadline(op, &run, listening_since)? > op.now() {
        return Ok(());
    }
    if ends_with_its_parent(op, &run)? {
        run = runs::stop(op, permit, run, "the run above it ended")?;
    }
    if !run.status.is_final() {
        let silent_seconds = op.shared.settings.stuck_after.as_secs();
        op.announce(permit, run.thread_id, Fact::RunTimedOut { run_id: run.id, silent_seconds })?;
        run.status = RunStatus::Failed;
        note_unknown_outcome(op, permit, &run)?;
    }
    steering::close(op, run.id)?;

    let op = op.as_caller(op.caller.reporting_for(run.authority.principal))?;
    let status = run.status;
    store(&op, &op.authorize(WriteAction::HandOver, run.parent_thread_id)?, run, status).map(drop)
}

/// For a runner whose server is stopping in the middle of a run.
pub fn cut_short(op: &Writing, id: RunId) -> Result<()> {
    let permit = op.authorize(WriteAction::RunSandboxes, WORKSPACE)?;
    note_unknown_outcome(op, &permit, &op.tx.require(id)?)
}

/// Tells the thread of a bot's call that was cut short, which may have had its effect or not.
fn note_unknown_outcome(op: &Writing, permit: &WritePermit, run: &RunRow) -> Result<()> {
    if op.tx.get::<SandboxRow>(run.id)?.is_none_or(|sandbox| sandbox.terms.is_none()) {
        return Ok(());
    }
    let text = "The server stopped in the middle of a bot's sandbox call, so its outcome is unknown. \
                It was not made again.";
    let notice = Chat { text: text.into(), notice: true, ..Chat::default() };
    let placement =
        Placement { thread: Some(run.parent_thread_id), about: None, cause: Some(run.started_by) };
    Ok(op.with(permit).append(placement, notice.into()).map(drop)?)
}

/// A reader's own check: a chat is a handover only if the system agent wrote it, about a child of
/// the thread that it is in.
pub(crate) fn is_genuine(
    op: &Reading,
    entry: &byline_types::entry::Entry,
    handover: Handover,
) -> Result<bool> {
    let child = op.tx.get::<ThreadRow>(handover.child_thread_id)?;
    let is_ours = child.is_some_and(|child| child.ancestors.last().copied() == entry.thread_id);
    Ok(is_ours && entry.stamp.author_id == crate::kernel::identity::system_agent(op.tx)?.id)
}
