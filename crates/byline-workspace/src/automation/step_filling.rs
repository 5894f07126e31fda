//! Tries a step's condition, and fills in its templates.

use std::sync::Arc;

use byline_core::rule::{Compiled, Effort, Filled, Filling, Scope, StepAction};
use byline_store::tables::{ConnectorToolRow, RuleRunRow};
use byline_types::api::{Protocol, StepRecord, StepStatus};
use serde_json::{Value, json};

use crate::agents::environments;
use crate::automation::{large_values, variables};
use crate::kernel::preparing::Name;
use crate::kernel::{Error, Reading, Result, Writing};

const SHELLS: [&str; 5] = ["sh", "bash", "dash", "zsh", "ksh"];

/// A run's next step, or `None` if its condition is false. `op` is the rule. One that may take
/// long is worked out on a snapshot.
pub(super) fn next_step(
    op: &Writing,
    run: &RuleRunRow,
    rule: &Arc<Compiled>,
) -> Result<Option<Filled>> {
    let has_a_loop = rule.conditions[run.steps.len()].as_ref().is_some_and(|one| one.has_a_loop);
    if !has_a_loop && large_values::wanted(run, rule).is_empty() {
        return fill_next(op, run, rule);
    }
    let name = Name::of(format!("step {}", run.steps.len()));
    let (run, rule) = (run.clone(), Arc::clone(rule));
    let filled = op.prepared(name, move |op| fill_next(op, &run, &rule), |_| Ok(true))?;
    Ok(Option::clone(&filled))
}

fn fill_next(op: &Reading, run: &RuleRunRow, rule: &Compiled) -> Result<Option<Filled>> {
    let mut variables = variables::of_firing(op, &run.firing, op.now())?;
    variables["steps"] = run.steps.iter().filter_map(as_variable).collect();
    variables["run"] = json!({"id": run.id});
    let mut large_bytes = 0;
    for variable in large_values::wanted(run, rule) {
        large_bytes += large_values::load(op, run, &variable, &mut variables)?;
    }
    let (index, scope) = (run.steps.len(), &Scope::with_large(variables, large_bytes));
    is_taken(rule, index, scope)
        .map_err(Error::invalid)?
        .then(|| fill(op, rule, index, scope))
        .transpose()
}

pub(super) fn is_taken(rule: &Compiled, index: usize, scope: &Scope) -> Result<bool, String> {
    rule.conditions[index].as_ref().map_or(Ok(true), |one| one.holds(scope, Effort::Thorough))
}

/// A failed step is among the earlier ones only if it has `on_error = "continue"`.
fn as_variable(step: &StepRecord) -> Option<(String, Value)> {
    let mut output = step.output.clone();
    match step.status {
        StepStatus::Completed => {}
        StepStatus::Failed => output["error"] = json!(step.error),
        _ => return None,
    }
    Some((step.name.clone(), output))
}

pub(super) fn fill(op: &Reading, rule: &Compiled, index: usize, scope: &Scope) -> Result<Filled> {
    let (step, mask) = (&rule.definition.steps[index], op.own_mask()?);
    let mut filling = Filling { scope, mask: &mask, task_is_script: false, schema: Value::Null };
    match &step.action {
        StepAction::Run { environment, .. } => {
            filling.task_is_script = is_a_shell(op, environment)?
        }
        StepAction::Tool { tool, .. } => {
            let tool = op.tx.get::<ConnectorToolRow>(tool.clone())?;
            filling.schema = tool.map(|tool| tool.definition.input_schema).into();
        }
        _ => {}
    }
    filling.fill(step).map_err(Error::invalid)
}

fn is_a_shell(op: &Reading, environment: &str) -> Result<bool> {
    let agent =
        environments::find(op, environment)?.map(|row| row.settings.agent).unwrap_or_default();
    let program = agent.command.first().and_then(|path| path.rsplit('/').next());
    Ok(agent.protocol == Protocol::Command
        && program.is_some_and(|program| SHELLS.contains(&program))
        && agent.command.iter().skip(1).all(|word| word.starts_with('-')))
}
