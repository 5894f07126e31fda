//! Wakes whatever waits for a piece of work, in the transaction that ends that work.
//!
//! The waiter's row names what it waits for, so work that ends needs no code of the waiter's.

use byline_access::{Cascade, WritePermit};
use byline_store::tables::RuleRunRow;
use byline_types::id::ResourceId;

use crate::kernel::error::Result;
use crate::kernel::operation::Writing;

/// Makes the rule's run that waits for this turn, run or approval due.
pub(crate) fn wake(
    op: &Writing,
    permit: &WritePermit,
    awaited: impl Into<ResourceId>,
) -> Result<()> {
    let permit = permit.cascade(Cascade::WaitEnded)?;
    if let Some(run) = op.tx.first(RuleRunRow::waiting_on(awaited.into()))? {
        op.with(&permit).put(&RuleRunRow { due_at: Some(op.now()), ..run })?;
    }
    Ok(())
}
