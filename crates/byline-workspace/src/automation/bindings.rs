//! Stores what a rule's names come to stand for after it is installed.

use byline_access::WritePermit;
use byline_core::rule::Named;
use byline_store::tables::{PrincipalRow, RuleRow};
use byline_types::entry::Fact;

use crate::documents::rule_names::{self, Occasion};
use crate::kernel::{Result, Writing};

/// Binds those of `names` that are not bound yet, and says whether that has changed anything.
pub(crate) fn extend(
    op: &Writing,
    permit: &WritePermit,
    row: &mut RuleRow,
    names: &[Named],
    occasion: Occasion,
) -> Result<bool> {
    let before = row.bindings.clone().unwrap_or_default();
    let mut unbound = names.to_vec();
    unbound.retain(|named| before.get(named.kind, &named.name).is_none());
    let bindings = rule_names::bind(op, (Some(row.id), before.clone()), &unbound, occasion)?;
    let has_changed = bindings != before;
    if has_changed || row.bindings.is_none() {
        row.bindings = Some(bindings);
        op.with(permit).put(row)?;
    }
    if has_changed {
        let name = op.tx.require::<PrincipalRow>(row.id)?.name;
        op.log_at(permit, None, None, Fact::RuleBound { name })?;
    }
    Ok(has_changed)
}
