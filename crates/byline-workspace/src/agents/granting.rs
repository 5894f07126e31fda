//! Granting, with what that means for the bots that are at work in a thread.

use byline_access::{AskedIn, WriteAction};
use byline_store::tables::{TurnRow, TurnStepRow};
use byline_types::api::{Grant, NewGrant, TurnStatus};
use byline_types::id::ResourceId;

use crate::agents::turns;
use crate::kernel::{Result, Writing, identity};
use crate::people::grants;

/// A turn that has called a tool may hold what a new reader may not know, so it is stopped.
pub fn create(op: &Writing, (): (), new: NewGrant) -> Result<Grant> {
    let ResourceId::Thread(root) = new.resource_id else { return grants::create(op, (), new) };
    let thread = op.visible(new.resource_id)?;
    let mut at_work = Vec::new();
    for turn in op.tx.all(TurnRow::unsettled().hosted(true))? {
        if identity::asked_in(op.tx, turn.thread_id)? == AskedIn::Private(root)
            && op.tx.first(TurnStepRow::of(turn.id))?.is_some()
        {
            at_work.push(turn);
        }
    }
    // Working an audience out reads every grant on the thread.
    if at_work.is_empty() {
        return grants::create(op, (), new);
    }
    let before = op.audience(&thread)?;
    let grant = grants::create(op, (), new)?;
    if !op.audience(&thread)?.is_within(&before) {
        for turn in at_work {
            let permit = op.authorize(WriteAction::StopTurn, turn.thread_id)?;
            let reason = "the thread gained a reader while it was at work; ask again";
            turns::settle(op, &permit, turn, TurnStatus::Stopped, reason)?;
        }
    }
    Ok(grant)
}
