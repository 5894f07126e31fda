//! What a reviewer is told of a rule's text: its mistakes, and what it would be allowed to do.

use byline_access::ReadAction;
use byline_core::artifact::{Merged, merge, unified_diff};
use byline_core::rule::{self, Compiled, StepAction};
use byline_store::tables::{
    ConnectorToolRow, DestinationRow, EnvironmentRow, PrincipalRow, ProposalRow, RuleRow,
    RuleVersionRow,
};
use byline_types::api::{
    Format, Installation, Mistake, Nothing, Page, PrincipalKind, RuleCheck, RuleExample, RuleSource,
};

use crate::documents::revisions;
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
    let digest = rule::digest(source);
    Ok(match rule::read(source) {
        Err(mistakes) => RuleCheck {
            name: None,
            mistakes,
            warnings: Vec::new(),
            may: Vec::new(),
            replaces: false,
            digest,
        },
        Ok(rule) => RuleCheck {
            mistakes: Vec::new(),
            warnings: warnings(op, source, &rule)?,
            may: rule.definition.may(),
            replaces: op.tx.first(RuleRow::named(&rule.definition.name))?.is_some(),
            name: Some(rule.definition.name),
            digest,
        },
    })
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

/// The steps that would be refused, and those that name something that is not here.
pub(crate) fn warnings(op: &Reading, source: &str, rule: &Compiled) -> Result<Vec<Mistake>> {
    let (mut outside, mut missing) = (Vec::new(), Vec::new());
    for (index, step) in rule.definition.steps.iter().enumerate() {
        for tool in step.action.outside_tools() {
            if op.tx.get::<ConnectorToolRow>(tool.clone())?.is_none_or(|row| !row.is_offered) {
                let message = format!("no connector here has a tool called {tool}");
                missing.push(rule::mistake_at(source, format!("steps.{index}.tools"), message));
            }
        }
        let (field, noun, name, is_here) = match &step.action {
            StepAction::Message { to, .. } | StepAction::Task { to, .. } => {
                let bot = op.tx.first(PrincipalRow::named(to.trim_start_matches('@')))?;
                let bot =
                    bot.filter(|row| row.kind == PrincipalKind::Bot && row.removed_at.is_none());
                outside.extend(bot.as_ref().and_then(|bot| bot.keeper_id).map(|_| to.as_str()));
                ("to", "bot", to, bot.is_some())
            }
            StepAction::Http { destination: name, .. } => (
                "destination",
                "destination",
                name,
                op.tx.first(DestinationRow::called(name))?.is_some(),
            ),
            StepAction::Run { environment: name, .. } => (
                "environment",
                "environment",
                name,
                op.tx.first(EnvironmentRow::called(name))?.is_some(),
            ),
            _ => continue,
        };
        let message = format!("there is no {noun} called {name} here");
        missing.extend(
            (!is_here).then(|| rule::mistake_at(source, format!("steps.{index}.{field}"), message)),
        );
    }
    Ok([rule.uncovered(source, &|bot| outside.contains(&bot)), missing].concat())
}
