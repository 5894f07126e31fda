//! Takes a run through its steps. A step's writes and the record of them commit together, so a
//! crash neither skips a step nor repeats one.

use std::time::Duration;

use byline_access::{ReadAction, WriteAction, WritePermit};
use byline_core::rule::{Compiled, Scope, Step, StepAction};
use byline_store::tables::{
    ApprovalRow, PrincipalRow, RuleRow, RuleRunRow, RunRow, SandboxRow, TurnRow,
};
use byline_types::api::{ApprovalStatus, RunStatus, StepRecord, StepStatus, TurnStatus};
use byline_types::id::{ResourceId, RuleRunId};
use byline_types::time::HOUR;
use byline_types::{Backoff, Timestamp};
use serde_json::{Value, json};

use crate::agents::{handover, turns};
use crate::automation::step_actions::{Effect, StepExecutor};
use crate::automation::{rule_cache, rule_runs, variables};
use crate::conversation::approvals;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::http_target::HttpTarget;
use crate::kernel::troubles::Troubles;
use crate::kernel::{Caller, Error, Reading, Result, Workspaces, Writing};
use crate::people::grants;

const WORKER: &str = "steps";
/// Their steps are committed together, and other writes wait meanwhile.
const MOST_AT_ONCE: i64 = 16;
/// How long a request may take. If nothing is heard of it by twice this, it is sent again.
pub const REQUEST_TIME: Duration = Duration::from_secs(8);
const ATTEMPTS: u32 = 6;
const BACKOFF: Backoff = Backoff { first: Duration::from_secs(1), factor: 4, longest: HOUR };
const OUTPUT_BYTES: usize = 64 * 1024;

/// An `http` step's request, which is made outside any transaction.
#[derive(Clone)]
pub struct Request {
    pub target: HttpTarget,
    pub body: Option<Value>,
    /// The same for every attempt at one step.
    pub idempotency_key: String,
    run: RuleRunId,
    place: (usize, u32),
}

/// How a request ended.
#[derive(Clone)]
pub enum Response {
    Answered(Value),
    Transient(String, Option<Duration>),
    Refused(String),
}

/// The runs that are due soonest, and when, but for those whose steps are under way.
pub fn agenda(op: &Reading, under_way: &[RuleRunId]) -> Result<Vec<(RuleRunId, Timestamp)>> {
    op.authorize(ReadAction::FindWork, WORKSPACE)?;
    let troubles = Troubles::of(op, WORKER)?;
    let runs = op.tx.next_rule_runs(MOST_AT_ONCE + troubles.count(op)? + under_way.len() as i64)?;
    let runs = runs.into_iter().filter(|(id, _)| !under_way.contains(id));
    runs.map(|(id, due)| Ok((id, troubles.due(op, id, due)?))).collect()
}

/// The step that a run is at, and how often it has been tried.
fn place(run: &RuleRunRow) -> (usize, u32) {
    match run.steps.last() {
        Some(step) if step.status == StepStatus::Waiting => (run.steps.len() - 1, step.attempts),
        _ => (run.steps.len(), 0),
    }
}

/// Takes a run one step on, if it is due. A step that fails is undone, and then fails the run.
pub async fn take_step(
    workspaces: &Workspaces,
    system: &Caller,
    id: RuleRunId,
) -> Result<Option<Request>> {
    let reached = std::sync::Arc::new(std::sync::OnceLock::new());
    let noted = std::sync::Arc::clone(&reached);
    let stepping = workspaces.write(system, move |op| {
        // A step's own fault leaves this as `Ok`, and undoes the whole write.
        let stepped = unless_set_aside(op, id, || {
            let run: RuleRunRow = op.tx.require(id)?;
            noted.get_or_init(|| place(&run));
            match run.due_at.filter(|due| *due <= op.now()).map_or(Ok(None), |_| step(op, run)) {
                Err(error @ Error::Store(_)) => Err(error),
                stepped => Ok(stepped),
            }
        });
        stepped?.unwrap_or(Ok(None))
    });
    match (stepping.await, reached.get()) {
        (Err(fault), Some(&place)) if !matches!(fault, Error::Store(_) | Error::TooFast { .. }) => {
            let cause = fault
                .refusal()
                .filter(|refusal| !refusal.hidden || refusal.reason.policy == "rule_grant")
                .map_or(fault.to_string(), ToString::to_string);
            let failing = move |op: &Writing| {
                unless_set_aside(op, id, || conclude(op, id, place, Response::Refused(cause)))
            };
            workspaces.write(system, failing).await?;
            Ok(None)
        }
        (outcome, _) => outcome,
    }
}

fn unless_set_aside<T>(
    op: &Writing,
    id: RuleRunId,
    work: impl FnOnce() -> Result<T>,
) -> Result<Option<T>> {
    let permit = op.authorize(WriteAction::StepRules, WORKSPACE)?;
    Ok(Troubles::of(op, WORKER)?.attempt((op, &permit), (id, None), work)?.ok())
}

pub async fn take_response(
    workspaces: &Workspaces,
    system: &Caller,
    request: Request,
    response: Response,
) -> Result<()> {
    workspaces.write(system, move |op| conclude(op, request.run, request.place, response)).await
}

/// Ends an attempt at a step, unless the run has moved on without it.
fn conclude(op: &Writing, id: RuleRunId, at: (usize, u32), response: Response) -> Result<()> {
    let permit = op.authorize(WriteAction::StepRules, WORKSPACE)?;
    let mut run: RuleRunRow = op.tx.require(id)?;
    if run.status != RunStatus::Running || place(&run) != at {
        return Ok(());
    }
    let rule = rule_cache::compiled(op, run.rule_id, run.version)?;
    let record = open_record(op, &mut run, &rule)?;
    let mask = op.work_mask(run.rule_id)?;
    match response {
        Response::Answered(mut output) => {
            mask.apply_to_json(&mut output);
            record_effect(op, &permit, run, record, Effect::Done(output))
        }
        Response::Transient(cause, wait) if record.attempts < ATTEMPTS => {
            let wait = wait.unwrap_or(BACKOFF.after(record.attempts));
            let record = StepRecord { error: Some(mask.apply(&cause)), ..record };
            record_effect(op, &permit, run, record, Effect::Waiting(None, Some(op.now() + wait)))
        }
        Response::Transient(cause, _) | Response::Refused(cause) => {
            let error = mask.apply(&format!("step {} ({}): {cause}", record.name, record.verb));
            // An attempt that was undone was not counted.
            run.steps.push(StepRecord { attempts: record.attempts.max(1), ..record });
            rule_runs::finish(op, &permit, run, RunStatus::Failed, Some(error.replace('\0', "")))
        }
    }
}

/// Takes the current step's record out of the run, or begins one.
fn open_record(op: &Reading, run: &mut RuleRunRow, rule: &Compiled) -> Result<StepRecord> {
    grants::note_held(op, run.rule_id, &mut run.private_sources)?;
    if let Some(waiting) = run.steps.pop_if(|step| step.status == StepStatus::Waiting) {
        return Ok(waiting);
    }
    let step = rule.definition.steps.get(run.steps.len()).ok_or(Error::NotFound)?;
    Ok(StepRecord {
        name: step.id.clone().unwrap_or_else(|| (run.steps.len() + 1).to_string()),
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

fn step(op: &Writing, mut run: RuleRunRow) -> Result<Option<Request>> {
    let permit = op.authorize(WriteAction::StepRules, WORKSPACE)?;
    if op.tx.require::<RuleRow>(run.rule_id)?.paused {
        op.with(&permit).put(&RuleRunRow { due_at: None, ..run })?;
        return Ok(None);
    }
    let (rule, (index, _)) = (rule_cache::compiled(op, run.rule_id, run.version)?, place(&run));
    let Some(step) = rule.definition.steps.get(index) else {
        return rule_runs::finish(op, &permit, run, RunStatus::Completed, None).map(|()| None);
    };
    let mut record = open_record(op, &mut run, &rule)?;
    let effect = match run.waiting_on {
        Some(awaited) => outcome(op, &permit, awaited)?,
        None if record.until.is_some_and(|until| until > op.now()) => {
            Effect::Waiting(None, record.until)
        }
        None if record.attempts > 0 && matches!(step.action, StepAction::Sleep { .. }) => {
            Effect::Done(json!({}))
        }
        None if record.attempts >= ATTEMPTS => {
            Effect::Failed("nothing came of its last attempt".into())
        }
        None => {
            record.attempts += 1;
            attempt(op, &run, &rule, step)?
        }
    };
    let request = match &effect {
        Effect::Sending(target, body) => Some(Request {
            target: target.clone(),
            body: body.clone(),
            idempotency_key: format!("{}-{}", run.id, index + 1),
            run: run.id,
            place: (index, record.attempts),
        }),
        _ => None,
    };
    record_effect(op, &permit, run, record, effect).map(|()| request)
}

fn attempt(system: &Writing, run: &RuleRunRow, rule: &Compiled, step: &Step) -> Result<Effect> {
    let op = system.as_caller(system.caller.in_rule_run(run.rule_id, run.id, run.cause_id)?)?;
    let mut variables = variables::of_firing(&op, &run.firing, op.now())?;
    let done = run.steps.iter().filter(|step| step.status == StepStatus::Completed);
    variables["steps"] = done.map(|step| (step.name.clone(), step.output.clone())).collect();
    variables["run"] = json!({"id": run.id});
    let scope = Scope::new(variables);
    if let Some(condition) = &rule.conditions[run.steps.len()]
        && !condition.holds(&scope).map_err(Error::invalid)?
    {
        return Ok(Effect::Skipped);
    }
    StepExecutor { system, op: &op, run, step, scope: &scope }.perform()
}

fn record_effect(
    op: &Writing,
    permit: &WritePermit,
    mut run: RuleRunRow,
    record: StepRecord,
    effect: Effect,
) -> Result<()> {
    let now = op.now();
    let ended = |status, output| StepRecord {
        status,
        output,
        ended_at: Some(now),
        until: None,
        error: None,
        ..record.clone()
    };
    let (record, waiting_on, due_at) = match effect {
        Effect::Done(output) => (ended(StepStatus::Completed, output), None, Some(now)),
        Effect::Skipped => (ended(StepStatus::Skipped, Value::Null), None, Some(now)),
        Effect::Waiting(awaited, until) => (StepRecord { until, ..record }, awaited, until),
        Effect::Sending(..) => {
            let until = Some(now + 2 * REQUEST_TIME);
            (StepRecord { until, ..record }, None, until)
        }
        Effect::Failed(ref cause) | Effect::Declined(ref cause) => {
            let error = format!("step {} ({}): {cause}", record.name, record.verb);
            let status = if matches!(effect, Effect::Failed(_)) {
                RunStatus::Failed
            } else {
                RunStatus::Cancelled
            };
            run.steps.push(record);
            return rule_runs::finish(op, permit, run, status, Some(error));
        }
    };
    run.steps.push(record);
    Ok(op.with(permit).put(&RuleRunRow { waiting_on, due_at, ..run })?)
}

fn clipped(mut text: String) -> String {
    const MARK: &str = "\n[cut at 64 KiB]";
    if text.len() > OUTPUT_BYTES {
        text.truncate(text.floor_char_boundary(OUTPUT_BYTES - MARK.len()));
        text.push_str(MARK);
    }
    text
}

/// What has come of the turn, run or approval that a step waits for.
fn outcome(op: &Writing, permit: &WritePermit, awaited: ResourceId) -> Result<Effect> {
    Ok(match awaited {
        ResourceId::Turn(id) => match op.tx.require::<TurnRow>(id)? {
            turn if turn.status == TurnStatus::Completed => {
                turns::requests::check_instruction(op, &turn)?;
                let answer = turns::answer_to(op, &turn)?;
                match answer.cut {
                    Some(cut) => Effect::Failed(format!("the bot's answer was {}", cut.in_words())),
                    None => Effect::Done(json!({"text": clipped(answer.text)})),
                }
            }
            turn if turn.status.is_settled() => Effect::Failed(format!(
                "the bot's turn ended as {}; its thread says why",
                turn.status
            )),
            _ => Effect::Waiting(Some(awaited), None),
        },
        ResourceId::Run(id) => match op.tx.require::<RunRow>(id)? {
            RunRow { handover_seq: None, .. } => Effect::Waiting(Some(awaited), None),
            run if run.status == RunStatus::Completed => {
                let text = clipped(handover::report_of(op, &run)?);
                let SandboxRow { branch, pull_request, .. } = op.tx.require(id)?;
                Effect::Done(json!({
                    "runId": id, "threadId": run.thread_id, "text": text, "branch": branch,
                    "pullRequest": pull_request,
                }))
            }
            run => {
                Effect::Failed(format!("its run ended as {}; see {}", run.status, run.thread_id))
            }
        },
        ResourceId::Approval(id) => {
            let approval: ApprovalRow = op.tx.require(id)?;
            let by = approval.decided_by.map(|id| op.tx.require::<PrincipalRow>(id)).transpose()?;
            let by = by.map(|person| person.name).unwrap_or_default();
            match approval.status {
                ApprovalStatus::Approved => {
                    Effect::Done(json!({"by": by, "comment": approval.comment}))
                }
                ApprovalStatus::Pending if approval.expires_at > op.now() => {
                    Effect::Waiting(Some(awaited), Some(approval.expires_at))
                }
                ApprovalStatus::Rejected => Effect::Declined(format!("{by} rejected it")),
                _ => {
                    approvals::close(op, permit, approval, ApprovalStatus::Expired)?;
                    Effect::Failed("the approval expired".into())
                }
            }
        }
        other => return Err(Error::Internal(format!("no step waits for {other}"))),
    })
}
