//! Turns. Each is one bot asked by one entry, and is settled exactly once: its row leaves the
//! unsettled states in the same transaction as the entry that says how and why.

mod calling;
pub mod calls;
mod clearance;
pub mod context;
mod conversation;
pub mod drafts;
pub(crate) mod mentions;
pub mod outside;
pub mod requests;
pub mod results;
pub mod running;
pub mod schedule;
mod steering;
mod unanswered;

use byline_access::{Cascade, ReadAction, WriteAction, WritePermit};
use byline_store::tables::{SandboxRow, TurnOpeningRow, TurnRow, TurnStepRow};
use byline_store::{Placement, Scan};
use byline_types::api::{ApprovalStatus, Nothing, Page, ToolCall, Turn, TurnStatus};
use byline_types::entry::{Chat, Dispatch, EntryKind, Fact};
use byline_types::id::{EntryId, ResourceId, ThreadId, TurnId};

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
    let &TurnRow { bot_id, entry_id, id: turn_id, ambient, .. } = turn;
    let dispatch = Dispatch { bot_id, entry_id, turn_id, reason, ambient };
    let fact = match turn.status {
        TurnStatus::Waiting | TurnStatus::Unknown => return Ok(()),
        TurnStatus::Queued => Fact::TurnQueued(dispatch),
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
    if turn.hosted {
        let permit = permit.cascade(Cascade::TurnSettled)?;
        unanswered::note_all(op, &permit, &turn)?;
        erase_opaque_parts(op, &permit, turn.id)?;
    }
    announce(op, permit, &turn, reason)?;
    for command in op.tx.all(SandboxRow::awaited_by(turn.id, None))? {
        let permit = permit.cascade(Cascade::TurnSettled)?;
        runs::stop(op, &permit, op.tx.require(command.id)?, "the turn that ran it ended")?;
    }
    waiting::wake(op, permit, turn.id)?;
    Ok(show(&turn))
}

/// Reasoning repeats people's words in ways that no redaction would find, and has no further use.
fn erase_opaque_parts(op: &Writing, permit: &WritePermit, turn: TurnId) -> Result<()> {
    for step in op.tx.all(TurnStepRow::with_opaque_parts(turn))? {
        op.with(permit).put(&TurnStepRow { opaque: None, ..step })?;
    }
    let opening = op.tx.get::<TurnOpeningRow>(turn)?;
    Ok(opening.map_or(Ok(()), |opening| op.with(permit).delete(&opening))?)
}

/// A completed turn's answer.
pub(crate) fn answer_to(op: &Reading, turn: &TurnRow) -> Result<Chat> {
    let (thread, after) = (Some(turn.thread_id), Some(turn.entry_id.seq()));
    for entry in
        op.tx.entries(Scan { thread, after, kind: Some(EntryKind::Chat), ..Scan::default() })
    {
        let entry = entry?.parse()?;
        if (entry.stamp.author_id, entry.cause_id) == (turn.bot_id, Some(turn.entry_id)) {
            return Ok(entry.payload.as_chat().unwrap_or_default());
        }
    }
    Err(Error::invalid("the bot's answer has been redacted"))
}

/// Those that have begun come first, and then the rest in the order in which they were asked.
fn place_in_line(turn: &TurnRow) -> (bool, EntryId, TurnId) {
    (turn.status == TurnStatus::Queued, turn.entry_id, turn.id)
}

pub fn list(op: &Reading, thread: ThreadId, _: Nothing) -> Result<Page<Turn>> {
    op.authorize(ReadAction::Open, thread)?;
    let mut turns = op.tx.all(TurnRow::unsettled().in_thread(thread))?;
    turns.sort_by_key(place_in_line);
    Ok(Page::whole(turns.iter().map(show).collect()))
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
    let &TurnRow { id, status, bot_id, thread_id, entry_id, ambient, .. } = turn;
    Turn {
        id,
        status,
        bot_id,
        thread_id,
        entry_id,
        ambient,
        principal_id: turn.authority.principal,
    }
}
