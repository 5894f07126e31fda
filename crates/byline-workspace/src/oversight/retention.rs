//! Deletes what is kept only for a time.

use byline_access::WriteAction;
use byline_store::tables::{DropRow, ReplayRow};
use byline_types::time::DAY;

use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Result, Writing};

/// Forgets the outcomes that have been kept for their day, and rules' old drops.
pub fn prune(op: &Writing) -> Result<()> {
    let permit = op.authorize(WriteAction::Prune, WORKSPACE)?;
    op.with(&permit).delete_all(ReplayRow::expired(op.now()))?;
    op.with(&permit).delete_all(DropRow::before(op.now() - 30 * DAY))?;
    Ok(())
}
