//! A rule's runs, as people see and steer them.

use byline_access::{Cascade, ReadAction, WriteAction, WritePermit};
use byline_core::rule::{Scope, StepVerb};
use byline_store::tables::{DropRow, Firing, PrincipalRow, RuleRow, RuleRunRow, WatchRow};
use byline_types::api::{
    ApprovalStatus, Dropped, Hint, ManualRun, Nothing, OrderedPaging, Page, RuleRun, RunStatus,
    StepRecord, StepStatus, TriggerKind, TurnStatus,
};
use byline_types::entry::Fact;
use byline_types::id::{ResourceId, RuleRunId};
use byline_types::{Invalid, limits};
use serde_json::Value;

use crate::agents::{causation, runs, turns};
use crate::automation::triggers::FiringRule;
use crate::automation::{
    admission, bindings, large_values, requesters, rule_cache, rules, variables,
};
use crate::conversation::{approvals, entries};
use crate::documents::artifacts;
use crate::documents::rule_names::{self, Occasion};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing};

/// The caller only sets the rule off. It runs with its own authority, and none of theirs.
pub fn start(
    op: &Writing,
    name: String,
    ManualRun { inputs, thread_id }: ManualRun,
) -> Result<RuleRun> {
    let permit = op.authorize(WriteAction::RunRule, WORKSPACE)?;
    let row = rules::find(op, &name)?;
    let firing_rule = FiringRule::new(op, &row)?;
    let when = &firing_rule.rule.definition.when;
    if !when.manual {
        op.authorize(WriteAction::ManageRules, WORKSPACE)?;
    }
    if when.on.is_some() || when.webhook {
        return Err(Error::invalid(
            "this rule needs an entry or a delivery; try it with a preview",
        ));
    }
    if row.paused {
        return Err(Error::conflict("paused", "this rule is paused"));
    }
    if inputs.len() != when.inputs.len()
        || when.inputs.iter().any(|name| !inputs.contains_key(name))
    {
        return Err(Error::invalid(format!(
            "this rule takes exactly the inputs {:?}",
            when.inputs
        )));
    }
    let inputs = op.masked(inputs.into())?;
    if inputs.to_string().len() > limits::ENTRY_BYTES {
        return Err(Invalid::too_large("inputs may be 1 MiB").into());
    }
    artifacts::origin(op, thread_id)?;

    let mut firing = Firing {
        thread: thread_id,
        by: Some(op.author()),
        ..variables::firing(TriggerKind::Manual, "inputs", inputs)
    };
    let last =
        op.tx.first(WatchRow::of(row.id, Some(admission::SCHEDULE)))?.map(|watch| watch.state);
    firing.data.insert("schedule".into(), serde_json::json!({"due": op.now(), "last": last}));
    let scope = Scope::new(variables::of_firing(&firing_rule.op, &firing, op.now())?);
    if !admission::holds(&firing_rule.rule, 0, &scope)? {
        return Err(Error::conflict("condition_false", "the rule's condition is false for this"));
    }
    let keys = admission::dropping(admission::keys(&firing_rule.rule, &firing, &scope))?;
    if let Some((reason, detail)) = firing_rule.refusal(keys, op.now())? {
        return Err(Error::conflict(reason.as_str(), detail));
    }
    let (id, name) = (fresh_id::<RuleRunId>(), firing_rule.rule.definition.name.clone());
    let fired = op.log(&permit, id, Fact::RuleFired { name, trigger: TriggerKind::Manual })?;
    let (depth, root) =
        causation::depth_after(op, &op.tx.entry(fired)?.ok_or(Error::NotFound)?.parse()?)?;
    if depth >= limits::DEPTH {
        return Err(Error::conflict(
            "too_deep",
            "this chain of bots and rules is at the depth limit",
        ));
    }
    show(op, op.tx.require(firing_rule.start(id, firing, fired, (depth, root))?)?)
}

pub fn list(op: &Reading, name: String, query: OrderedPaging) -> Result<Page<RuleRun>> {
    op.authorize(ReadAction::InspectRules, WORKSPACE)?;
    let (order, paging) = query.split();
    op.page_from(RuleRunRow::of(rules::find(op, &name)?.id), order, &paging, |row| {
        show(op, row).map(Some)
    })
}

/// Whoever set a rule off may follow that run.
pub fn get(op: &Reading, id: RuleRunId, _: Nothing) -> Result<RuleRun> {
    let row = op.tx.get::<RuleRunRow>(id)?;
    let people = row.as_ref().map(|row| requesters::direct(op, row)).transpose()?;
    let is_theirs = people.is_some_and(|people| people.contains(&op.principal().id));
    op.authorize(
        if is_theirs { ReadAction::ListRules } else { ReadAction::InspectRules },
        WORKSPACE,
    )?;
    show(op, row.ok_or(Error::NotFound)?)
}

pub fn dropped(op: &Reading, name: String, query: OrderedPaging) -> Result<Page<Dropped>> {
    op.authorize(ReadAction::InspectRules, WORKSPACE)?;
    let (order, paging) = query.split();
    op.page_from(DropRow::of(rules::find(op, &name)?.id), order, &paging, |row| {
        let DropRow { reason, detail, times, entry_id, last_at, .. } = row;
        let is_seen = entry_id.is_none_or(|id| entries::visible(op, id).is_ok());
        let (entry_id, detail) = if is_seen { (entry_id, detail) } else { Default::default() };
        Ok(Some(Dropped { reason, detail, count: times, entry_id, last_at }))
    })
}

pub fn retry(op: &Writing, id: RuleRunId, _: Nothing) -> Result<RuleRun> {
    resume(op, id, false)
}

pub fn skip(op: &Writing, id: RuleRunId, _: Nothing) -> Result<RuleRun> {
    resume(op, id, true)
}

fn resume(op: &Writing, id: RuleRunId, skipped: bool) -> Result<RuleRun> {
    let permit = op.authorize(WriteAction::ManageRules, WORKSPACE)?;
    let mut run: RuleRunRow = op.find(id)?;
    let Some(mut rule) =
        op.tx.get::<RuleRow>(run.rule_id)?.filter(|_| run.status == RunStatus::Failed)
    else {
        let message = "only a failed run of an installed rule can go on";
        return Err(Error::conflict("not_failed", message));
    };
    if !skipped {
        // The failure has told the admin that a retry binds this name. It binds no other.
        let mut names = rule_cache::compiled(op, run.rule_id, run.version)?.names.clone();
        let error = run.error.as_deref().unwrap_or_default();
        names.retain(|named| error.ends_with(&rule_names::not_bound(named.kind, &named.name)));
        bindings::extend(op, &permit, &mut rule, &names, Occasion::Chosen)?;
    }
    let failed = run.steps.pop_if(|step| step.status == StepStatus::Failed).filter(|_| skipped);
    if failed.as_ref().is_some_and(|step| StepVerb::Approval.is_of(step)) {
        return Err(Error::conflict(
            "not_skippable",
            "an approval is never skipped; retry to ask again",
        ));
    }
    run.steps.extend(failed.map(|step| StepRecord { status: StepStatus::Skipped, ..step }));
    let run = RuleRunRow {
        status: RunStatus::Running,
        due_at: Some(op.now()),
        error: None,
        ended_at: None,
        ..run
    };
    op.with(&permit).put(&run)?;
    op.hint(requesters::direct(op, &run)?, &Hint::Inbox);
    op.log(&permit, id, Fact::RuleRunResumed { name: rule_name(op, &run)?, skipped })?;
    show(op, run)
}

pub fn cancel(op: &Writing, id: RuleRunId, _: Nothing) -> Result<RuleRun> {
    let permit = op.authorize(WriteAction::ManageRules, WORKSPACE)?;
    let run: RuleRunRow = op.find(id)?;
    if matches!(run.status, RunStatus::Running | RunStatus::Failed) {
        op.hint(requesters::direct(op, &run)?, &Hint::Inbox);
        cancel_run(op, &permit, run, &format!("{} cancelled it", op.subject.author().name))?;
    }
    show(op, op.find(id)?)
}

/// Cancels a run, and whatever it waits for.
pub(crate) fn cancel_run(
    op: &Writing,
    permit: &WritePermit,
    run: RuleRunRow,
    reason: &str,
) -> Result<()> {
    let cascade = &permit.cascade(Cascade::RuleRunCancelled)?;
    match run.waiting_on {
        Some(ResourceId::Turn(id)) => {
            turns::settle(op, cascade, op.tx.require(id)?, TurnStatus::Stopped, reason).map(drop)?
        }
        Some(ResourceId::Run(id)) => {
            runs::stop(op, cascade, op.tx.require(id)?, reason).map(drop)?
        }
        Some(ResourceId::Approval(id)) => {
            approvals::close(op, cascade, op.tx.require(id)?, ApprovalStatus::Cancelled)
                .map(drop)?
        }
        _ => {}
    }
    finish(op, permit, run, RunStatus::Cancelled, Some(reason.into()))
}

pub(crate) fn finish(
    op: &Writing,
    permit: &WritePermit,
    mut run: RuleRunRow,
    status: RunStatus,
    error: Option<String>,
) -> Result<()> {
    if let Some(step) = run.steps.last_mut().filter(|step| step.status == StepStatus::Waiting) {
        (step.status, step.ended_at, step.until) = (StepStatus::Failed, Some(op.now()), None);
        step.error.clone_from(&error);
    }
    let run = RuleRunRow {
        status,
        error,
        waiting_on: None,
        due_at: None,
        ended_at: Some(op.now()),
        ..run
    };
    op.with(permit).put(&run)?;
    large_values::forget((op, permit), &run)?;
    op.log(permit, run.id, Fact::RuleFinished { name: rule_name(op, &run)?, status }).map(drop)
}

fn rule_name(op: &Reading, run: &RuleRunRow) -> Result<String> {
    Ok(op.tx.require::<PrincipalRow>(run.rule_id)?.name)
}

/// Takes out what the reader may not see of the steps' outputs and faults.
fn hide_from_reader(op: &Reading, run: &mut RuleRunRow) -> Result<()> {
    let (sees_sources, is_admin) =
        (op.sees_all(&run.private_sources)?, op.may(ReadAction::InspectRules, WORKSPACE)?);
    // A message that happens to fire a rule earns its author none of what other servers answer.
    // And a tool's result is for admins, as is any later step that may repeat it.
    let by_hand =
        run.steps.iter().take_while(|step| run.firing.by.is_some() && !StepVerb::Tool.is_of(step));
    let theirs: Vec<_> = by_hand.map(|step| step.name.clone()).collect();
    let is_shown = |step: &StepRecord| {
        let was_decided = StepVerb::Approval.is_of(step) && step.error.is_none();
        sees_sources && (is_admin || was_decided || theirs.contains(&step.name))
    };
    let hidden = |step: &StepRecord| match sees_sources {
        true => format!("step {} ({}): an admin can see why", step.name, step.verb),
        false => "the cause is hidden: this rule reads things that are private from you".into(),
    };
    if let Some(last) = run.steps.last().filter(|last| !is_shown(last)) {
        run.error = run.error.as_ref().map(|_| hidden(last));
    }
    for step in run.steps.iter_mut().filter(|step| !is_shown(step)) {
        (step.output, step.error) = (Value::Null, step.error.as_ref().map(|_| hidden(step)));
    }
    Ok(())
}

fn show(op: &Reading, mut run: RuleRunRow) -> Result<RuleRun> {
    hide_from_reader(op, &mut run)?;
    let entry_id =
        run.firing.entries.last().copied().filter(|id| entries::visible(op, *id).is_ok());
    Ok(RuleRun {
        rule: rule_name(op, &run)?,
        id: run.id,
        status: run.status,
        version: run.version,
        trigger: run.firing.trigger,
        entry_id,
        thread_id: op.if_open(run.firing.thread)?,
        steps: run.steps,
        error: run.error,
        created_at: run.created_at,
        ended_at: run.ended_at,
    })
}
