//! Configured rules: the operator's files, which every workspace has.

use std::collections::BTreeSet;

use byline_access::WriteAction;
use byline_core::name;
use byline_store::Query;
use byline_store::tables::{RuleRow, RuleRunRow};
use byline_types::api::RuleOrigin;

use crate::automation::{bindings, rule_cache, rules};
use crate::documents::rule_names::Occasion;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Result, Writing};
use crate::oversight::removal;

/// Makes a workspace's configured rules those of this server, and says which it could not add. It
/// also binds the names in rules that an earlier release stored.
pub fn bring_up_to_date(op: &Writing) -> Result<Vec<String>> {
    let permit = op.authorize(WriteAction::ConfigureRules, WORKSPACE)?;
    let mut left = op.tx.all(Query::<RuleRow>::every())?;
    for row in left.iter_mut().filter(|row| row.bindings.is_none()) {
        // A run that may still go on follows the version that it began with.
        let (mut versions, mut names) = (BTreeSet::from([row.version]), Vec::new());
        for runs in [RuleRunRow::unfinished(row.id), RuleRunRow::failed(row.id)] {
            versions.extend(op.tx.picked(runs, |run| Some(run.version))?);
        }
        for version in versions {
            // A redaction may have left an earlier text that is no rule.
            names.extend(
                rule_cache::compiled(op, row.id, version)
                    .iter()
                    .flat_map(|rule| rule.names.clone()),
            );
        }
        bindings::extend(op, &permit, row, &names, Occasion::Upgrade)?;
    }
    left.retain(|row| row.granted.is_none());
    let mut clashes = Vec::new();
    for source in &op.shared.settings.rules {
        let compiled = rule_cache::compile(source)?;
        let folded = name::fold(&compiled.definition.name);
        let old = left.extract_if(.., |row| row.folded_name == folded).next();
        if let Some(old) = &old
            && rule_cache::source(op, old.id, old.version)? == *source
        {
            continue;
        }
        match rules::save(op, &permit, old, (source.clone(), &compiled), RuleOrigin::Configured) {
            Err(Error::Conflict { message, .. }) => clashes.push(message),
            saved => drop(saved?),
        }
    }
    left.iter().try_for_each(|row| removal::end_rule(op, &permit, row))?;
    Ok(clashes)
}
