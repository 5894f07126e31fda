//! Takes a run through its steps. A step's writes and the record of them commit together, so a
//! crash neither skips a step nor repeats one.

use std::sync::{Arc, OnceLock};

use byline_access::{ReadAction, WriteAction};
use byline_core::rule::{Compiled, StepAction};
use byline_store::tables::{RuleRow, RuleRunRow};
use byline_types::Timestamp;
use byline_types::api::RunStatus;
use byline_types::id::RuleRunId;
use serde_json::{Value, json};

use crate::automation::requests::Request;
use crate::automation::step_actions::{Effect, StepExecutor};
use crate::automation::step_records::{
    ATTEMPTS, Attempt, Retry, SENT, UNKNOWN_OUTCOME, conclude, open_record, record_effect,
};
use crate::automation::{awaited, bindings, rule_cache, rule_runs, step_filling};
use crate::documents::rule_names::Occasion;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::troubles::Troubles;
use crate::kernel::{Caller, Error, Reading, Result, Workspaces, Writing};

const WORKER: &str = "steps";
/// Their steps are committed together, and other writes wait meanwhile.
const MOST_AT_ONCE: i64 = 16;

/// The runs that are due soonest, and when, but for those whose steps are under way.
pub fn agenda(op: &Reading, under_way: &[RuleRunId]) -> Result<Vec<(RuleRunId, Timestamp)>> {
    op.authorize(ReadAction::FindWork, WORKSPACE)?;
    let troubles = Troubles::of(op, WORKER)?;
    let runs = op.tx.next_rule_runs(MOST_AT_ONCE + troubles.count(op)? + under_way.len() as i64)?;
    let runs = runs.into_iter().filter(|(id, _)| !under_way.contains(id));
    runs.map(|(id, due)| Ok((id, troubles.due(op, id, due)?))).collect()
}

/// Takes a run one step on, if it is due. A step that fails is undone, and then fails the run.
pub async fn take_step(
    workspaces: &Workspaces,
    system: &Caller,
    id: RuleRunId,
) -> Result<Option<(Attempt, Request)>> {
    let reached = Arc::new(OnceLock::new());
    let noted = Arc::clone(&reached);
    let stepping = workspaces.write(system, move |op| {
        // A step's own fault leaves this as `Ok`, and undoes the whole write.
        let stepped = unless_set_aside(op, id, || {
            let run: RuleRunRow = op.tx.require(id)?;
            noted.get_or_init(|| Attempt::of(&run));
            match run.due_at.filter(|due| *due <= op.now()).map_or(Ok(None), |_| step(op, run)) {
                Err(error @ Error::Store(_)) => Err(error),
                stepped => Ok(stepped),
            }
        });
        stepped?.unwrap_or(Ok(None))
    });
    match (stepping.await, reached.get()) {
        (Err(fault), Some(&attempt)) => {
            fail(workspaces, system, attempt, fault).await.map(|()| None)
        }
        (outcome, _) => outcome,
    }
}

/// Ends an attempt whose write was undone, unless that can pass.
pub(super) async fn fail(
    workspaces: &Workspaces,
    system: &Caller,
    attempt: Attempt,
    fault: Error,
) -> Result<()> {
    if matches!(fault, Error::Store(_) | Error::TooFast { .. }) {
        return Err(fault);
    }
    let cause = fault
        .refusal()
        .filter(|refusal| !refusal.hidden || refusal.reason.policy == "rule_grant")
        .map_or(fault.to_string(), ToString::to_string);
    let failing = move |op: &Writing| {
        unless_set_aside(op, attempt.run, || {
            conclude(op, attempt, Err((cause, Retry::Never)), None)
        })
    };
    workspaces.write(system, failing).await.map(drop)
}

fn unless_set_aside<T>(
    op: &Writing,
    id: RuleRunId,
    work: impl FnOnce() -> Result<T>,
) -> Result<Option<T>> {
    let permit = op.authorize(WriteAction::StepRules, WORKSPACE)?;
    Ok(Troubles::of(op, WORKER)?.attempt((op, &permit), (id, None), work)?.ok())
}

fn step(op: &Writing, mut run: RuleRunRow) -> Result<Option<(Attempt, Request)>> {
    let permit = op.authorize(WriteAction::StepRules, WORKSPACE)?;
    let mut row: RuleRow = op.tx.require(run.rule_id)?;
    if row.paused {
        op.with(&permit).put(&RuleRunRow { due_at: None, ..run })?;
        return Ok(None);
    }
    let (rule, at) = (rule_cache::compiled(op, run.rule_id, run.version)?, Attempt::of(&run));
    let Some(step) = rule.definition.steps.get(at.step) else {
        return rule_runs::finish(op, &permit, run, RunStatus::Completed, None).map(|()| None);
    };
    // The run stays due, and takes its step once this has been committed.
    let names = rule.names_for(at.step);
    if bindings::extend(op, &permit, &mut row, &names, Occasion::Unattended)? {
        return Ok(None);
    }
    let mut record = open_record(op, &mut run, &rule)?;
    let effect = match run.waiting_on {
        Some(awaited) => awaited::outcome(op, &permit, awaited)?,
        None if record.until.is_some_and(|until| until > op.now()) => {
            Effect::Waiting(None, record.until)
        }
        None if record.attempts > 0 && matches!(step.action, StepAction::Sleep { .. }) => {
            Effect::Done(json!({}))
        }
        None if record.output[SENT] == true => {
            record.output = Value::Null;
            Effect::Failed(format!(
                "Byline stopped while the call was under way, so {UNKNOWN_OUTCOME}"
            ))
        }
        None if record.attempts >= ATTEMPTS => {
            Effect::Failed("nothing came of its last attempt".into())
        }
        None => {
            record.attempts += 1;
            attempt(op, &run, &rule, row)?
        }
    };
    let request = match &effect {
        Effect::Sending(request) => {
            Some((Attempt { number: record.attempts, ..at }, request.clone()))
        }
        _ => None,
    };
    record_effect((op, &permit), (run, &rule), record, effect).map(|()| request)
}

pub(super) fn as_rule<'t, 'c>(
    system: &Writing<'t, 'c>,
    run: &RuleRunRow,
) -> Result<Writing<'t, 'c>> {
    system.as_caller(system.caller.in_rule_run(run.rule_id, run.id, run.cause_id)?)
}

fn attempt(
    system: &Writing,
    run: &RuleRunRow,
    rule: &Arc<Compiled>,
    row: RuleRow,
) -> Result<Effect> {
    let op = &as_rule(system, run)?;
    let Some(filled) = &step_filling::next_step(op, run, rule)? else { return Ok(Effect::Skipped) };
    let bindings = &row.bindings.unwrap_or_default().of(&rule.names);
    StepExecutor { system, op, run, rule, filled, bindings }.perform()
}
