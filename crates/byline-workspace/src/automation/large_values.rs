//! A run's row is read and written at each step, while other writes wait. So a large delivery or
//! output is kept apart from it: what later steps read of it, for as long as they may.

use byline_access::WritePermit;
use byline_core::rule::Compiled;
use byline_store::tables::{RuleRunRow, RuleValueRow};
use byline_types::api::{RunStatus, TriggerKind};
use byline_types::id::{PrincipalId, RuleRunId};
use serde_json::Value;

use crate::kernel::{Error, Reading, Result, Writing};

/// What a run's row holds of any one value.
pub(super) const SMALL_BYTES: usize = 64 * 1024;
const KEPT_FAILURES: i64 = 100;
pub(super) const WEBHOOK: &str = "webhook";

pub(super) fn keep(
    (op, permit): (&Writing, &WritePermit),
    (rule_id, run_id): (PrincipalId, RuleRunId),
    variable: String,
    json: String,
) -> Result<()> {
    Ok(op.with(permit).put(&RuleValueRow { rule_id, run_id, variable, json })?)
}

/// A step's output. Making one takes time, and so is never done in a write.
pub(crate) struct Output {
    /// As the step's record has it: with `cut`, if that is not all.
    shown: Value,
    /// The variable, and what later steps read of it, if it is cut.
    apart: Option<(String, String)>,
}

impl Output {
    pub(super) fn new(rule: &Compiled, index: usize, mut output: Value) -> Self {
        let shown = output.as_object().into_iter().flatten();
        let shown =
            shown.map(|(name, field)| (name.clone(), beginning(field, &mut { SMALL_BYTES })));
        let mut shown: Value = shown.collect();
        if shown == output && output["cut"] != true {
            return Self { shown, apart: None };
        }
        shown["cut"] = true.into();
        let variable = format!("steps.{}", rule.definition.steps[index].name(index));
        rule.prune(&variable, &mut output, Some(index + 1));
        Self { shown, apart: Some((variable, output.to_string())) }
    }

    /// Gives what the step's record is to have.
    pub(super) fn keep(&self, with: (&Writing, &WritePermit), run: &RuleRunRow) -> Result<Value> {
        if let Some((variable, json)) = self.apart.clone() {
            keep(with, (run.rule_id, run.id), variable, json)?;
        }
        Ok(self.shown.clone())
    }
}

/// As much of a value as there is room for. It keeps its shape, so that a redaction finds its texts.
fn beginning(value: &Value, room: &mut usize) -> Value {
    let take = |room: &mut usize, bytes: usize| {
        let has_room = *room > bytes;
        *room = room.saturating_sub(bytes);
        has_room
    };
    match value {
        Value::String(text) => {
            let text = &text[..text.floor_char_boundary(*room)];
            take(room, text.len());
            text.into()
        }
        Value::Array(items) => {
            items.iter().map_while(|item| take(room, 2).then(|| beginning(item, room))).collect()
        }
        Value::Object(fields) => {
            let field = |(name, value): (&String, _)| {
                take(room, name.len() + 4).then(|| (name.clone(), beginning(value, room)))
            };
            fields.iter().map_while(field).collect()
        }
        other => {
            take(room, other.to_string().len() - 1);
            other.clone()
        }
    }
}

/// Forgets a run's values as it ends. A failed one keeps them for a retry, until many more have failed.
pub(super) fn forget((op, permit): (&Writing, &WritePermit), run: &RuleRunRow) -> Result<()> {
    let of = |id| RuleValueRow::of(run.rule_id, Some(id));
    let done = match run.status {
        RunStatus::Failed if op.tx.count(of(run.id))? == 0 => None,
        RunStatus::Failed => op.tx.failed_run_with_values(run.rule_id, KEPT_FAILURES)?,
        _ => Some(run.id),
    };
    done.map_or(Ok(()), |id| Ok(op.with(permit).delete_all(of(id)).map(drop)?))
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

/// Puts one in its place among the variables, and gives its size.
pub(super) fn load(
    op: &Reading,
    run: &RuleRunRow,
    variable: &str,
    variables: &mut Value,
) -> Result<usize> {
    let gone = || {
        Error::invalid(format!(
            "{variable} is no longer kept, since {KEPT_FAILURES} later runs have failed too"
        ))
    };
    let row =
        op.tx.first(RuleValueRow::at(run.rule_id, run.id, variable.into()))?.ok_or_else(gone)?;
    op.tx.make_room(row.json.len())?;
    let place = variable.split('.').fold(variables, |holder, name| &mut holder[name]);
    *place = serde_json::from_str(&row.json)?;
    Ok(row.json.len())
}
