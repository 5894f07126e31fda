//! Wakes whatever waits for a piece of work, in the transaction that ends that work. And makes
//! calls wait again when what their "always" rested on has changed.
//!
//! The waiter's row names what it waits for, so work that ends needs no code of the waiter's.

use byline_access::{Cascade, WritePermit};
use byline_store::tables::{CallRow, RuleRunRow, TurnRow};
use byline_types::api::TurnStatus;
use byline_types::entry::Fact;
use byline_types::id::ResourceId;

use crate::kernel::error::Result;
use crate::kernel::operation::Writing;

/// Makes the rule's run or the turn that waits for this turn, run or approval due.
pub(crate) fn wake(
    op: &Writing,
    permit: &WritePermit,
    awaited: impl Into<ResourceId>,
) -> Result<()> {
    let (permit, awaited) = (permit.cascade(Cascade::WaitEnded)?, awaited.into());
    let due_at = Some(op.now());
    if let Some(run) = op.tx.first(RuleRunRow::waiting_on(awaited))? {
        op.with(&permit).put(&RuleRunRow { due_at, ..run })?;
    }
    if let Some(turn) = op.tx.first(TurnRow::waiting_on(awaited))? {
        // It is taken up as any started turn is whose lease has run out.
        let woken = TurnRow { status: TurnStatus::Started, waiting_on: None, due_at, ..turn };
        op.with(&permit).put(&woken)?;
    }
    Ok(())
}

/// Ends each "always" that was said in this private thread, or for this environment or connector.
pub(crate) fn end_always_resting_on(
    op: &Writing,
    permit: &WritePermit,
    changed: impl Into<ResourceId>,
) -> Result<()> {
    for call in op.tx.all(CallRow::always_resting_on(changed.into()))? {
        end_always(op, &permit.cascade(Cascade::TermsChanged)?, call)?;
    }
    Ok(())
}

pub(crate) fn end_always(op: &Writing, permit: &WritePermit, call: CallRow) -> Result<()> {
    op.announce(
        permit,
        call.thread_id,
        Fact::AlwaysEnded { call_id: call.id, tool: call.tool.clone() },
    )?;
    Ok(op.with(permit).put(&CallRow { always: false, ..call })?)
}
