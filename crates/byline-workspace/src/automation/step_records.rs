//! Keeps a run's record of its steps: which attempt it is at, and what came of each.

use std::sync::Arc;
use std::time::Duration;

use byline_access::{WriteAction, WritePermit};
use byline_core::rule::{Compiled, OnError};
use byline_store::tables::RuleRunRow;
use byline_types::Backoff;
use byline_types::api::{RunStatus, StepRecord, StepStatus};
use byline_types::id::{PrincipalId, RuleRunId};
use byline_types::time::HOUR;
use serde_json::{Value, json};

use crate::automation::large_values::Output;
use crate::automation::step_actions::Effect;
use crate::automation::{rule_cache, rule_runs};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result, Writing};
use crate::people::grants;

pub(super) const ATTEMPTS: u32 = 6;
const BACKOFF: Backoff = Backoff { first: Duration::from_secs(1), factor: 4, longest: HOUR };
/// In the output of a `tool` step that waits: its call has left, and so is never made again.
pub(super) const SENT: &str = "sent";
pub const UNKNOWN_OUTCOME: &str =
    "its outcome is unknown; see whether it was carried out before you retry";

/// A run, the step that it is at, and how often that has been tried.
#[derive(Clone, Copy, PartialEq)]
pub struct Attempt {
    pub(super) rule: PrincipalId,
    pub(super) version: i64,
    pub(super) run: RuleRunId,
    pub(super) step: usize,
    pub(super) number: u32,
}

impl Attempt {
    pub(super) fn of(run: &RuleRunRow) -> Self {
        let waiting = run.steps.last().filter(|step| step.status == StepStatus::Waiting);
        let step = run.steps.len() - usize::from(waiting.is_some());
        let number = waiting.map_or(0, |step| step.attempts);
        Self { rule: run.rule_id, version: run.version, run: run.id, step, number }
    }

    /// Its run, unless that has moved on without it.
    pub(super) fn current(self, op: &Reading) -> Result<Option<RuleRunRow>> {
        let run: RuleRunRow = op.tx.require(self.run)?;
        Ok((run.status == RunStatus::Running && Self::of(&run) == self).then_some(run))
    }
}

#[derive(Clone, Copy)]
pub(super) enum Retry {
    /// With no time, after the usual back-off.
    After(Option<Duration>),
    Never,
}

/// Ends an attempt, unless the run has moved on without it.
pub(super) fn conclude(
    op: &Writing,
    attempt: Attempt,
    ended: Result<Arc<Output>, (String, Retry)>,
    status: Option<u16>,
) -> Result<()> {
    let permit = op.authorize(WriteAction::StepRules, WORKSPACE)?;
    let Some(mut run) = attempt.current(op)? else { return Ok(()) };
    let rule = rule_cache::compiled(op, run.rule_id, run.version)?;
    let mut record = open_record(op, &mut run, &rule)?;
    let mask = op.work_mask(run.rule_id)?;
    let in_words = |cause: String| mask.apply(&cause).replace('\0', "");
    record.output = status.map_or(Value::Null, |status| json!({"status": status}));
    let effect = match ended {
        Ok(output) => Effect::Gave(output),
        Err((cause, Retry::After(wait))) if record.attempts < ATTEMPTS => {
            record.error = Some(in_words(cause));
            Effect::Waiting(None, Some(op.now() + wait.unwrap_or(BACKOFF.after(record.attempts))))
        }
        Err((cause, _)) => {
            // An attempt that was undone was not counted.
            record.attempts = record.attempts.max(1);
            Effect::Failed(in_words(cause))
        }
    };
    record_effect((op, &permit), (run, &rule), record, effect)
}

/// Takes the current step's record out of the run, or begins one.
pub(super) fn open_record(
    op: &Reading,
    run: &mut RuleRunRow,
    rule: &Compiled,
) -> Result<StepRecord> {
    grants::note_held(op, run.rule_id, &mut run.private_sources)?;
    if let Some(waiting) = run.steps.pop_if(|step| step.status == StepStatus::Waiting) {
        return Ok(waiting);
    }
    let step = rule.definition.steps.get(run.steps.len()).ok_or(Error::NotFound)?;
    Ok(StepRecord {
        name: step.name(run.steps.len()),
        verb: step.action.verb().to_string(),
        status: StepStatus::Waiting,
        attempts: 0,
        started_at: op.now(),
        ended_at: None,
        until: None,
        output: Value::Null,
        error: None,
    })
}

pub(super) fn record_effect(
    (op, permit): (&Writing, &WritePermit),
    (mut run, rule): (RuleRunRow, &Compiled),
    record: StepRecord,
    effect: Effect,
) -> Result<()> {
    let now = op.now();
    let ended = |status, output, error| StepRecord {
        status,
        output,
        error,
        ended_at: Some(now),
        until: None,
        ..record.clone()
    };
    let placed = |cause: String| Some(format!("step {} ({}): {cause}", record.name, record.verb));
    let step = &rule.definition.steps[run.steps.len()];
    let (record, waiting_on, due_at) = match effect {
        Effect::Done(output) => (ended(StepStatus::Completed, output, None), None, Some(now)),
        Effect::Gave(output) => {
            (ended(StepStatus::Completed, output.keep((op, permit), &run)?, None), None, Some(now))
        }
        Effect::Skipped => (ended(StepStatus::Skipped, Value::Null, None), None, Some(now)),
        Effect::Waiting(awaited, until) => (StepRecord { until, ..record }, awaited, until),
        Effect::Sending(request) => {
            let until = Some(now + request.patience());
            (StepRecord { until, ..record }, None, until)
        }
        Effect::Failed(_) | Effect::Expired => {
            let (cause, goes_on) = match effect {
                Effect::Failed(cause) => (cause, step.goes_on_after_a_fault()),
                _ => ("the approval expired".into(), step.on_error == Some(OnError::Continue)),
            };
            let failed = ended(StepStatus::Failed, record.output.clone(), placed(cause));
            if !goes_on {
                let error = failed.error.clone();
                run.steps.push(failed);
                return rule_runs::finish(op, permit, run, RunStatus::Failed, error);
            }
            (failed, None, Some(now))
        }
        Effect::Rejected { by, comment } => {
            let why = comment.as_ref().map(|comment| format!(": {comment}")).unwrap_or_default();
            let error = placed(format!("{by} rejected it{why}"));
            run.steps.push(ended(
                StepStatus::Rejected,
                json!({"by": by, "comment": comment}),
                None,
            ));
            return rule_runs::finish(op, permit, run, RunStatus::Cancelled, error);
        }
    };
    run.steps.push(record);
    Ok(op.with(permit).put(&RuleRunRow { waiting_on, due_at, ..run })?)
}
