//! What a reviewer is told of a rule's text: its mistakes, and what it would be allowed to do.

use byline_access::ReadAction;
use byline_core::rule::{self, Compiled, StepAction};
use byline_store::tables::{DestinationRow, EnvironmentRow, PrincipalRow, RuleRow};
use byline_types::api::{
    Mistake, Nothing, Page, PrincipalKind, RuleCheck, RuleExample, RuleSource,
};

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

/// The steps that would be refused, and those that name something that is not here.
pub(crate) fn warnings(op: &Reading, source: &str, rule: &Compiled) -> Result<Vec<Mistake>> {
    let (mut outside, mut missing) = (Vec::new(), Vec::new());
    for (index, step) in rule.definition.steps.iter().enumerate() {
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
