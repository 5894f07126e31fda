//! Turns. Each is one bot asked by one entry, and is settled exactly once: its row leaves the
//! unsettled states in the same transaction as the entry that says how and why.

pub mod calls;
mod clearance;
pub mod context;
pub mod drafts;
pub(crate) mod mentions;
pub mod requests;
pub mod running;
pub mod schedule;

use byline_access::{Cascade, ReadAction, WriteAction, WritePermit};
use byline_store::tables::{SandboxRow, TurnRow, TurnStepRow};
use byline_store::{Placement, Scan};
use byline_types::api::{ApprovalStatus, Nothing, Page, ToolCall, Turn, TurnStatus};
use byline_types::entry::{Dispatch, EntryKind, Fact};
use byline_types::id::{ResourceId, ThreadId, TurnId};

use crate::agents::runs;
use crate::conversation::approvals;
use crate::kernel::{Error, Reading, Result, Writing, waiting};

const REASON_BYTES: usize = 600;

/// Stores a turn's new state, and says so in its thread.
pub(crate) fn announce(
    op: &Writing,
    permit: &WritePermit,
    turn: &TurnRow,
    reason: &str,
) -> Result<()> {
    op.with(permit).put(turn)?;
    let mask = if turn.hosted { op.work_mask(turn.authority.principal)? } else { op.own_mask()? };
    let mut reason = mask.apply(reason).replace('\0', "");
    reason.truncate(reason.floor_char_boundary(REASON_BYTES));
    let dispatch =
        Dispatch { bot_id: turn.bot_id, entry_id: turn.entry_id, turn_id: turn.id, reason };
    let fact = match turn.status {
        TurnStatus::Queued | TurnStatus::Waiting | TurnStatus::Unknown => return Ok(()),
        TurnStatus::Started => Fact::DispatchStarted(dispatch),
        TurnStatus::Completed => Fact::DispatchCompleted(dispatch),
        TurnStatus::Skipped => Fact::DispatchSkipped(dispatch),
        TurnStatus::Failed => Fact::DispatchFailed(dispatch),
        TurnStatus::Stopped => Fact::DispatchStopped(dispatch),
    };
    let placement =
        Placement { thread: Some(turn.thread_id), about: None, cause: Some(turn.entry_id) };
    Ok(op.with(permit).append(placement, fact.into()).map(drop)?)
}

/// Settles a turn, unless it already is.
pub(crate) fn settle(
    op: &Writing,
    permit: &WritePermit,
    turn: TurnRow,
    status: TurnStatus,
    reason: &str,
) -> Result<Turn> {
    if turn.status.is_settled() {
        return Ok(show(&turn));
    }
    if let Some(ResourceId::Approval(id)) = turn.waiting_on {
        let permit = permit.cascade(Cascade::TurnSettled)?;
        approvals::close(op, &permit, op.tx.require(id)?, ApprovalStatus::Cancelled)?;
    }
    let turn = TurnRow { status, due_at: None, waiting_on: None, ..turn };
    announce(op, permit, &turn, reason)?;
    for command in op.tx.all(SandboxRow::awaited_by(turn.id, None))? {
        let permit = permit.cascade(Cascade::TurnSettled)?;
        runs::stop(op, &permit, op.tx.require(command.id)?, "the turn that ran it ended")?;
    }
    waiting::wake(op, permit, turn.id)?;
    Ok(show(&turn))
}

/// The text of a completed turn's answer.
pub(crate) fn answer_to(op: &Reading, turn: &TurnRow) -> Result<String> {
    let (thread, after) = (Some(turn.thread_id), Some(turn.entry_id.seq()));
    for entry in
        op.tx.entries(Scan { thread, after, kind: Some(EntryKind::Chat), ..Scan::default() })
    {
        let entry = entry?.parse()?;
        if (entry.stamp.author_id, entry.cause_id) == (turn.bot_id, Some(turn.entry_id)) {
            return Ok(entry.payload.text().unwrap_or_default().into());
        }
    }
    Err(Error::invalid("the bot's answer has been redacted"))
}

pub fn list(op: &Reading, thread: ThreadId, _: Nothing) -> Result<Page<Turn>> {
    op.authorize(ReadAction::Open, thread)?;
    Ok(Page::whole(op.tx.all(TurnRow::unsettled().in_thread(thread))?.iter().map(show).collect()))
}

pub fn stop(op: &Writing, id: TurnId, _: Nothing) -> Result<Turn> {
    let turn: TurnRow = op.find(id)?;
    let permit = op.authorize(WriteAction::StopTurn, turn.thread_id)?;
    settle(
        op,
        &permit,
        turn,
        TurnStatus::Stopped,
        &format!("{} stopped it", op.subject.author().name),
    )
}

/// A call's result may hold its principal's secrets, so only they see it.
pub fn tool_calls(op: &Reading, id: TurnId, _: Nothing) -> Result<Page<ToolCall>> {
    let turn: TurnRow = op.find(id)?;
    op.authorize(ReadAction::Open, turn.thread_id)?;
    op.authorize(ReadAction::ReadToolCalls, turn.authority.principal)?;
    let mut calls = Vec::new();
    for step in op.tx.all(TurnStepRow::of(id))? {
        // An admin sees a rule's calls only as far as they could have made them.
        if !op.sees_all(&step.private_sources)? {
            break;
        }
        calls.extend(step.calls);
    }
    Ok(Page::whole(calls))
}

fn show(turn: &TurnRow) -> Turn {
    let &TurnRow { id, status, bot_id, thread_id, entry_id, .. } = turn;
    Turn { id, status, bot_id, thread_id, entry_id, principal_id: turn.authority.principal }
}
