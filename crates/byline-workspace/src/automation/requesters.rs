//! The people behind a run.

use byline_store::tables::{PrincipalRow, RuleRunRow};
use byline_types::id::{EntryId, PrincipalId};

use crate::kernel::{Reading, Result};

/// Whoever ran it by hand or wrote the entry that fired it, and whom they acted for.
pub(crate) fn direct(op: &Reading, run: &RuleRunRow) -> Result<Vec<PrincipalId>> {
    behind(op, run, run.firing.entries.last())
}

/// The same for every entry of its pattern, and for the one at the head of its chain.
pub(super) fn all(op: &Reading, run: &RuleRunRow) -> Result<Vec<PrincipalId>> {
    behind(op, run, run.firing.entries.iter().chain([&run.root_id]))
}

/// An outside bot's keeper counts too.
fn behind<'e>(
    op: &Reading,
    run: &RuleRunRow,
    entries: impl IntoIterator<Item = &'e EntryId>,
) -> Result<Vec<PrincipalId>> {
    let mut ids = Vec::from_iter(run.firing.by);
    for id in entries {
        let stamp = op
            .tx
            .entry(*id)?
            .map(|entry| entry.parse())
            .transpose()?
            .map(|entry| entry.envelope.stamp);
        ids.extend(
            stamp
                .into_iter()
                .flat_map(|stamp| stamp.acting_for.into_iter().chain([stamp.author_id])),
        );
    }
    for id in ids.clone() {
        ids.extend(op.tx.require::<PrincipalRow>(id)?.keeper_id);
    }
    ids.sort_unstable();
    ids.dedup();
    Ok(ids)
}
