//! A run's row is read and written at each step, while other writes wait. So a large delivery or
//! output is kept apart from it, until no step can read it any more.

use byline_access::WritePermit;
use byline_core::rule::Compiled;
use byline_store::tables::{RuleRunRow, RuleValueRow};
use byline_types::api::TriggerKind;
use byline_types::id::{PrincipalId, RuleRunId};
use serde_json::Value;

use crate::kernel::{Reading, Result, Writing};

/// What a run's row holds of any one value.
pub(super) const SMALL_BYTES: usize = 64 * 1024;
pub(super) const WEBHOOK: &str = "webhook";

pub(super) fn keep(
    (op, permit): (&Writing, &WritePermit),
    (rule_id, run_id): (PrincipalId, RuleRunId),
    variable: String,
    json: String,
) -> Result<()> {
    Ok(op.with(permit).put(&RuleValueRow { rule_id, run_id, variable, json })?)
}

/// A step's output as its record has it: with each large field cut, and marked so.
pub(super) fn keep_output(
    with: (&Writing, &WritePermit),
    run: &RuleRunRow,
    step: &str,
    mut output: Value,
) -> Result<Value> {
    let whole = output.to_string();
    let mut is_cut = false;
    for field in output.as_object_mut().into_iter().flat_map(|fields| fields.values_mut()) {
        let text = field.as_str().map_or_else(|| field.to_string(), String::from);
        if text.len() > SMALL_BYTES {
            (*field, is_cut) = (text[..text.floor_char_boundary(SMALL_BYTES)].into(), true);
        }
    }
    if is_cut {
        keep(with, (run.rule_id, run.id), format!("steps.{step}"), whole)?;
        output["cut"] = true.into();
    }
    Ok(output)
}

/// Those that a run's next step may read.
pub(super) fn wanted(run: &RuleRunRow, rule: &Compiled) -> Vec<String> {
    let is_apart =
        run.firing.trigger == TriggerKind::Webhook && !run.firing.data.contains_key(WEBHOOK);
    let cut = run.steps.iter().filter(|step| step.output["cut"] == true);
    let apart =
        cut.map(|step| format!("steps.{}", step.name)).chain(is_apart.then(|| WEBHOOK.into()));
    apart.filter(|variable| rule.step_reads(run.steps.len(), variable)).collect()
}

/// Puts one in its place among the variables.
pub(super) fn load(
    op: &Reading,
    run: &RuleRunRow,
    variable: &str,
    variables: &mut Value,
) -> Result<()> {
    if let Some(row) = op.tx.first(RuleValueRow::at(run.rule_id, run.id, variable.into()))? {
        op.tx.make_room(row.json.len())?;
        let place = variable.split('.').fold(variables, |holder, name| &mut holder[name]);
        *place = serde_json::from_str(&row.json)?;
    }
    Ok(())
}
