//! What a reviewer is told of a rule's text: its mistakes, and what it would be allowed to do.

use byline_access::ReadAction;
use byline_core::artifact::{Merged, merge, unified_diff};
use byline_core::rule::{self, Bindings, Compiled};
use byline_store::tables::{ProposalRow, RuleRow, RuleVersionRow};
use byline_types::api::{Format, Installation, Nothing, Page, RuleCheck, RuleExample, RuleSource};
use byline_types::id::PrincipalId;

use crate::documents::rule_names::{self, Occasion};
use crate::documents::{revisions, rule_warnings};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Reading, Result};

pub fn examples(op: &Reading, (): (), _: Nothing) -> Result<Page<RuleExample>> {
    op.authorize(ReadAction::ListRules, WORKSPACE)?;
    let examples = rule::EXAMPLES
        .map(|(name, source)| RuleExample { name: name.into(), source: source.into() });
    Ok(Page::whole(examples.into()))
}

pub fn check(op: &Reading, (): (), RuleSource { source }: RuleSource) -> Result<RuleCheck> {
    op.authorize(ReadAction::ListRules, WORKSPACE)?;
    review(op, &source)
}

pub(crate) fn review(op: &Reading, source: &str) -> Result<RuleCheck> {
    let (rule, mistakes) = rule::inspect(source);
    let mut check = RuleCheck {
        name: None,
        mistakes,
        warnings: Vec::new(),
        bindings: Vec::new(),
        may: Vec::new(),
        replaces: false,
        digest: rule::digest(source),
    };
    let Some(rule) = rule else { return Ok(check) };
    let (id, bindings) = as_if_installed(op, &rule)?;
    check.warnings = rule_warnings::warnings(op, source, &rule, &bindings)?;
    if check.mistakes.is_empty() {
        check.bindings = rule_names::show(op, &rule.names, &bindings)?;
        (check.may, check.replaces) = (rule.definition.may(), id.is_some());
        check.name = Some(rule.definition.name);
    }
    Ok(check)
}

/// The installed rule that this would replace, and what its names would stand for.
pub(crate) fn as_if_installed(
    op: &Reading,
    rule: &Compiled,
) -> Result<(Option<PrincipalId>, Bindings)> {
    let row = op.tx.first(RuleRow::named(&rule.definition.name))?;
    let (id, before) = row.map(|row| (row.id, row.bindings)).unzip();
    let before = (id, before.flatten().unwrap_or_default());
    Ok((id, rule_names::bind(op, before, &rule.names, Occasion::Check)?))
}

/// What accepting a proposal installs, whose text went `from` one `to` another. Whatever admins have
/// changed in the installed rule is kept, back to the version that the accepter has `seen` or else
/// to what the proposal began with.
pub(crate) fn installation(
    op: &Reading,
    proposal: &ProposalRow,
    [from, to]: [&str; 2],
    seen: Option<i64>,
) -> Result<Installation> {
    let installed = |source: &str| match rule::read(source) {
        Ok(rule) => op.tx.first(RuleRow::named(&rule.definition.name)),
        Err(_) => Ok(None),
    };
    // Under a new name, it is compared with the rule that it was made from.
    let Some(row) = installed(from)?.or(installed(to)?) else {
        let diff = unified_diff(("nothing", ""), ("proposed", to), revisions::deadline());
        return Ok(Installation { source: to.into(), rule_version: 0, diff, clashes: false });
    };
    let source = |query| op.tx.last::<RuleVersionRow>(query).map(|row| row.map(|row| row.source));
    let current = source(RuleVersionRow::at(row.id, row.version))?.unwrap_or_default();
    let base = match seen {
        Some(version) => source(RuleVersionRow::at(row.id, version))?,
        None if proposal.base_version > 0 => Some(from.into()),
        None => source(RuleVersionRow::before(row.id, proposal.created_at))?,
    };
    let sides = [&*base.unwrap_or_default(), &current, to];
    let Merged { text, conflicts } = merge(Format::Text, sides, &[], revisions::deadline());
    let installed = (&*format!("installed, version {}", row.version), &*current);
    Ok(Installation {
        diff: unified_diff(installed, ("proposed", &text), revisions::deadline()),
        source: text,
        rule_version: row.version,
        clashes: !conflicts.is_empty(),
    })
}
