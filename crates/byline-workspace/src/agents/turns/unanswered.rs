//! Calls that were sent to a connector, and to which no answer is known.

use byline_access::WritePermit;
use byline_store::Placement;
use byline_store::tables::{OutsideCallRow, TurnRow};
use byline_types::api::CallOutcome;
use byline_types::entry::Fact;

use crate::kernel::{Result, Writing};

/// Tells the turn's thread of one, and so its asker.
pub(super) fn note(
    op: &Writing,
    permit: &WritePermit,
    turn: &TurnRow,
    call: OutsideCallRow,
) -> Result<()> {
    let fact = Fact::CallUnknown { turn_id: turn.id, call: call.number, tool: call.tool.clone() };
    let placement =
        Placement { thread: Some(turn.thread_id), about: None, cause: Some(turn.entry_id) };
    op.with(permit).append(placement, fact.into())?;
    Ok(op.with(permit).put(&OutsideCallRow { outcome: Some(CallOutcome::NoAnswer), ..call })?)
}

/// The same for any that is under way when its turn ends.
pub(super) fn note_all(op: &Writing, permit: &WritePermit, turn: &TurnRow) -> Result<()> {
    let calls = op.tx.all(OutsideCallRow::of(turn.id))?.into_iter();
    calls.filter(|call| call.outcome.is_none()).try_for_each(|call| note(op, permit, turn, call))
}
