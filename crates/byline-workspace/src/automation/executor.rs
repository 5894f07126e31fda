//! Takes a run through its steps. A step's writes and the record of them commit together, so a
//! crash neither skips a step nor repeats one.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use byline_access::{ReadAction, WriteAction, WritePermit};
use byline_core::rule::{Compiled, OnError, StepAction};
use byline_store::tables::{RuleRow, RuleRunRow};
use byline_types::api::{RunStatus, StepRecord, StepStatus};
use byline_types::entry::Fact;
use byline_types::id::{PrincipalId, RuleRunId};
use byline_types::time::HOUR;
use byline_types::{Backoff, Timestamp};
use serde_json::{Value, json};

use crate::automation::large_values::Output;
use crate::automation::requests::{self, Answer, REQUEST_TIME, Request, Response, ToolRequest};
use crate::automation::step_actions::{Effect, StepExecutor};
use crate::automation::{awaited, bindings, rule_cache, rule_runs, step_filling};
use crate::documents::rule_names::Occasion;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::troubles::Troubles;
use crate::kernel::{Caller, Error, Reading, Result, Workspaces, Writing};
use crate::people::grants;

const WORKER: &str = "steps";
/// Their steps are committed together, and other writes wait meanwhile.
const MOST_AT_ONCE: i64 = 16;
const ATTEMPTS: u32 = 6;
const BACKOFF: Backoff = Backoff { first: Duration::from_secs(1), factor: 4, longest: HOUR };
/// In the output of a `tool` step that waits: its call has left, and so is never made again.
const SENT: &str = "sent";
pub const UNKNOWN_OUTCOME: &str =
    "its outcome is unknown; see whether it was carried out before you retry";

/// A run, the step that it is at, and how often that has been tried.
#[derive(Clone, Copy, PartialEq)]
pub struct Attempt {
    rule: PrincipalId,
    version: i64,
    run: RuleRunId,
    step: usize,
    number: u32,
}

impl Attempt {
    fn of(run: &RuleRunRow) -> Self {
        let waiting = run.steps.last().filter(|step| step.status == StepStatus::Waiting);
        let step = run.steps.len() - usize::from(waiting.is_some());
        let number = waiting.map_or(0, |step| step.attempts);
        Self { rule: run.rule_id, version: run.version, run: run.id, step, number }
    }

    /// Its run, unless that has moved on without it.
    fn current(self, op: &Reading) -> Result<Option<RuleRunRow>> {
        let run: RuleRunRow = op.tx.require(self.run)?;
        Ok((run.status == RunStatus::Running && Self::of(&run) == self).then_some(run))
    }
}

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
async fn fail(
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

/// Checks the rule's rights again, and stores that its call is being sent. False if it must not be.
pub async fn commit_call(
    workspaces: &Workspaces,
    system: &Caller,
    attempt: Attempt,
    call: &ToolRequest,
) -> Result<bool> {
    let (tool, connector) = (call.full_name.clone(), call.endpoint.id);
    let committing = workspaces.write(system, move |op| {
        let permit = op.authorize(WriteAction::StepRules, WORKSPACE)?;
        let Some(mut run) = attempt.current(op)? else { return Ok(false) };
        let rule = as_rule(op, &run)?;
        let (calling, call) = requests::authorize_tool(&rule, &tool, Default::default())?;
        if op.tx.require::<RuleRow>(run.rule_id)?.paused || call.endpoint.id != connector {
            return Ok(false);
        }
        rule.log(&calling, run.id, Fact::ToolCalled { tool })?;
        let until = Some(op.now() + call.endpoint.timeout + REQUEST_TIME);
        if let Some(record) = run.steps.last_mut() {
            (record.output, record.until) = (json!({SENT: true}), until);
        }
        op.with(&permit).put(&RuleRunRow { due_at: until, ..run })?;
        Ok(true)
    });
    match committing.await {
        Err(fault) => fail(workspaces, system, attempt, fault).await.map(|()| false),
        committed => committed,
    }
}

/// `status` is that of an HTTP answer.
pub async fn take_response(
    workspaces: &Workspaces,
    system: &Caller,
    attempt: Attempt,
    (response, status): (Response, Option<u16>),
) -> Result<()> {
    let ended = match response {
        Response::Answered(answer) => {
            let reader = system.clone().sharing_with(attempt.rule);
            Ok(workspaces.read(&reader, move |op| output_of(op, attempt, answer)).await?.into())
        }
        Response::Transient(cause, wait) => Err((cause, Retry::After(wait))),
        Response::Refused(cause) => Err((cause, Retry::Never)),
    };
    workspaces.write(system, move |op| conclude(op, attempt, ended, status)).await
}

#[derive(Clone, Copy)]
enum Retry {
    /// With no time, after the usual back-off.
    After(Option<Duration>),
    Never,
}

fn output_of(
    op: &Reading,
    attempt: Attempt,
    Answer { mut output, field, json }: Answer,
) -> Result<Output> {
    op.authorize(ReadAction::FindWork, WORKSPACE)?;
    op.tx.make_room(json.len())?;
    if let (Ok(parsed), Some(fields)) =
        (byline_types::json::parse_foreign(json.as_bytes()), output.as_object_mut())
    {
        fields.shift_remove("cut");
        fields.insert(field.into(), parsed);
    }
    op.work_mask(attempt.rule)?.apply_to_json(&mut output);
    Ok(Output::new(
        &*rule_cache::compiled(op, attempt.rule, attempt.version)?,
        attempt.step,
        output,
    ))
}

fn conclude(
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
fn open_record(op: &Reading, run: &mut RuleRunRow, rule: &Compiled) -> Result<StepRecord> {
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
    if bindings::extend(
        op,
        &permit,
        &mut row,
        &rule.definition.names_for(at.step),
        Occasion::Unattended,
    )? {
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

fn as_rule<'t, 'c>(system: &Writing<'t, 'c>, run: &RuleRunRow) -> Result<Writing<'t, 'c>> {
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
    let bindings = &row.bindings.unwrap_or_default().of(&rule.definition.names());
    StepExecutor { system, op, run, rule, filled, bindings }.perform()
}

fn record_effect(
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
