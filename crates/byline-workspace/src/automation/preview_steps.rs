//! A firing's steps, as far as a preview can tell them without taking any.

use byline_core::rule::{self, Compiled, Filled, Scope, Step};
use byline_store::tables::Firing;
use byline_types::api::TriggerKind;
use serde_json::{Value, json};

use crate::automation::admission::dropping;
use crate::automation::step_filling;
use crate::kernel::{Error, Reading, Result};

#[derive(Clone, Default)]
pub(super) struct Steps {
    pub shown: Vec<Value>,
    /// Why the run is sure to fail, if it gets that far.
    pub failure: Option<String>,
}

pub(super) fn foresee(
    op: &Reading,
    rule: &Compiled,
    firing: &Firing,
    scope: &Scope,
) -> Result<Steps> {
    // Whoever runs a rule by hand may name a thread.
    let has_thread = firing.thread.is_some() || firing.trigger == TriggerKind::Manual;
    let mut steps = Steps::default();
    for (index, step) in rule.definition.steps.iter().enumerate() {
        let holds = step_filling::is_taken(rule, index, scope);
        if holds == Ok(false) {
            continue;
        }
        let needs_a_run = ["steps", "run"].iter().any(|later| rule.step_reads(index, later));
        let filled = match needs_a_run {
            true => Ok(None),
            false => {
                let taken = holds.clone().map_err(Error::invalid);
                dropping(taken.and_then(|_| step_filling::fill(op, rule, index, scope)))?.map(Some)
            }
        };
        steps.shown.push(show(step, filled.as_ref().ok().and_then(Option::as_ref), scope));
        let is_lost = holds.is_ok() && !has_thread && rule.needs_the_triggers_thread(index);
        let cause =
            filled.err().map(|(_, fault)| fault).or(is_lost.then(|| rule::NO_THREAD.into()));
        if let Some(cause) = cause.filter(|_| !step.goes_on_after_a_fault()) {
            let name = step.name(index);
            steps.failure.get_or_insert(format!("step {name} ({}): {cause}", step.action.verb()));
        }
    }
    Ok(steps)
}

/// Each field is filled in by itself, so that one which needs an earlier step hides no other.
fn show(step: &Step, filled: Option<&Filled>, scope: &Scope) -> Value {
    let sent = filled.map(|filled| json!(filled.step)).unwrap_or_default();
    let field = |(name, value): (String, Value)| {
        let needs_a_run = ["steps.", "run."].iter().any(|later| value.to_string().contains(later));
        let shown = match (name.as_str(), filled) {
            ("path", Some(Filled { below, .. })) if !below.query.is_empty() => {
                Ok(format!("{}?{}", below.path, below.query).into())
            }
            ("path", Some(Filled { below, .. })) => Ok(below.path.as_str().into()),
            ("body" | "arguments", Some(_)) => Ok(sent[&name].clone()),
            _ => rule::render_json(&value, scope),
        };
        (
            name,
            shown.unwrap_or_else(|fault| if needs_a_run { value } else { json!({"error": fault}) }),
        )
    };
    let fields = json!(step).as_object().cloned().unwrap_or_default();
    fields.into_iter().filter(|(_, value)| !value.is_null()).map(field).collect()
}
