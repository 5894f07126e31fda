//! Letting more people read something private, with what that means for the bots at work there.

use byline_access::{AskedIn, Cascade, WritePermit};
use byline_store::tables::{TurnRow, TurnStepRow};
use byline_types::api::{Grant, NewGrant, Takeover, TurnStatus};
use byline_types::id::ResourceId;

use crate::agents::turns;
use crate::kernel::{Result, Writing, identity};
use crate::people::grants;

pub fn create(op: &Writing, (): (), new: NewGrant) -> Result<Grant> {
    widening(op, &[new.resource_id], || grants::create(op, new))
}

pub fn take_over(op: &Writing, (): (), Takeover { resource_id }: Takeover) -> Result<Grant> {
    widening(op, &[resource_id], || grants::take_over(op, resource_id))
}

/// Makes a change that may widen these things' audiences. A turn there that has called a tool may
/// hold what a new reader may not know, so it is stopped.
pub(crate) fn widening<T>(
    op: &Writing,
    things: &[ResourceId],
    change: impl FnOnce() -> Result<(T, WritePermit)>,
) -> Result<T> {
    // Working an audience out reads every grant on the thread, so it is done only for these.
    let mut at_work = Vec::new();
    for turn in op.tx.all(TurnRow::unsettled().hosted(true))? {
        if let AskedIn::Private(root) = identity::asked_in(op.tx, turn.thread_id)?
            && things.contains(&root.into())
            && op.tx.first(TurnStepRow::of(turn.id))?.is_some()
        {
            let thread = op.resource(root)?;
            at_work.push((turn, op.audience(&thread)?, thread));
        }
    }
    let (outcome, permit) = change()?;
    for (turn, before, thread) in at_work {
        if !op.audience(&thread)?.is_within(&before) {
            let reason = "the thread gained a reader while it was at work; ask again";
            turns::settle(
                op,
                &permit.cascade(Cascade::TermsChanged)?,
                turn,
                TurnStatus::Stopped,
                reason,
            )?;
        }
    }
    Ok(outcome)
}
