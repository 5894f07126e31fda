//! What the runtime does to the workspace for a sandbox: claiming its run, and keeping its results.

use std::collections::HashSet;
use std::sync::Arc;

use byline_access::{Question, ReadAction, WriteAction, WritePermit};
use byline_core::mask::{Mask, REDACTED};
use byline_core::rule::Script;
use byline_store::Placement;
use byline_store::tables::{
    PatchRow, PrincipalRow, RunProgressRow, RunRow, SandboxJob, SandboxRow, ThreadRow,
};
use byline_types::api::{NewEnvironment, RunKind, RunStatus};
use byline_types::entry::{Fact, ViaKind};
use byline_types::id::{EnvironmentId, PrincipalId, RunId, ThreadId};

use crate::agents::models::{self, Endpoint};
use crate::agents::sandboxes::exposure::Exposure;
use crate::agents::sandboxes::follow_ups;
use crate::agents::sandboxes::history::{self, History};
use crate::agents::usage::{self, Used};
use crate::agents::{budgets, environments, runs};
use crate::kernel::facts::{self, WORKSPACE};
use crate::kernel::troubles::Troubles;
use crate::kernel::{Caller, Error, Reading, Result, Writing};
use byline_types::Timestamp;

const RUNNER: &str = "runner";

/// A run that this node has claimed.
pub struct Claim {
    pub id: RunId,
    pub thread: ThreadId,
    pub parent: ThreadId,
    pub token: String,
    pub as_run: Caller,
    /// The holder of its handover token, whose secret nobody is ever given.
    pub as_runner: Caller,
    /// Why it cannot be launched after all, if so.
    pub plan: Result<Plan, String>,
}

pub enum Work {
    Task(String),
    Script(Script),
}

pub struct Plan {
    pub environment: NewEnvironment,
    /// What its set-up's result is cached under.
    pub revision: (EnvironmentId, i64),
    pub work: Work,
    /// Its output goes to whoever called the tool, and not to its thread.
    pub is_private: bool,
    /// A bot started it from a private thread, and nobody was asked, since nothing can leave it.
    pub is_sealed: bool,
    pub folder: RunId,
    pub secrets: Vec<(String, String)>,
    /// The set-up's result is shared between principals, so it gets no personal secret.
    pub shared_secrets: Vec<(String, String)>,
    pub git_credential: Option<String>,
    pub model: Option<Endpoint>,
    pub title: String,
    /// The names of its agent and its principal, for its commit.
    pub agent: String,
    pub principal: String,
    pub history: History,
    pub takes_steering: bool,
}

/// The work folders that a redaction has condemned, on whichever node they are.
pub fn erased_folders(op: &Reading) -> Result<Vec<RunId>> {
    op.authorize(ReadAction::FindWork, WORKSPACE)?;
    Ok(op.tx.all(SandboxRow::with_erased_folder())?.iter().map(|row| row.id).collect())
}

/// The queued run that is to start next, and when it may. A thread has one run at a time.
pub fn next_waiting(op: &Reading) -> Result<Option<(Timestamp, RunId)>> {
    op.authorize(ReadAction::FindWork, WORKSPACE)?;
    let mut threads = HashSet::new();
    let first =
        op.tx.all(RunRow::unsettled())?.into_iter().filter(|run| threads.insert(run.thread_id));
    let queued =
        first.filter(|run| (run.kind, run.status) == (RunKind::Sandbox, RunStatus::Queued));
    let troubles = Troubles::of(op, RUNNER)?;
    let due = queued.map(|run| Ok((troubles.due(op, run.id, op.now())?, run.id)));
    Ok(due.collect::<Result<Vec<_>>>()?.into_iter().min())
}

/// Takes a queued run, unless another node has.
pub fn claim(op: &Writing, id: RunId) -> Result<Option<Claim>> {
    let permit = op.authorize(WriteAction::RunSandboxes, WORKSPACE)?;
    let run: RunRow = op.tx.require(id)?;
    if run.status != RunStatus::Queued {
        return Ok(None);
    }
    let place = (id, Some(run.parent_thread_id));
    let taking =
        Troubles::of(op, RUNNER)?.attempt((op, &permit), place, || take(op, permit.clone(), run));
    Ok(taking?.unwrap_or_default())
}

fn take(op: &Writing, permit: WritePermit, run: RunRow) -> Result<Option<Claim>> {
    let id = run.id;
    let sandbox: SandboxRow = op.tx.require(id)?;
    let parent = facts::resource(op.tx, &run.authority, run.parent_thread_id)?;
    // While it was queued, the environment may have come to let out more than was approved.
    let call = match (&sandbox.terms, environments::find(op, &sandbox.environment)?) {
        (Some(terms), Some(environment)) => {
            let exposure = Exposure::of(op, &environment, run.authority.principal, &parent)?;
            Some(exposure.facts(exposure.terms() == *terms))
        }
        _ => None,
    };
    let question = Question {
        named: Some(&sandbox.environment),
        call,
        ..Question::new(WriteAction::StartRun, &parent)
    };
    if let Some(cause) = op.would_refuse(&run.authority, question)? {
        runs::stop(op, &permit, run, &format!("whoever asked may no longer start it: {cause}"))?;
        return Ok(None);
    }

    let (run, writer) = (RunRow { status: RunStatus::Running, ..run }, op.with(&permit));
    let thread = ThreadRow { run_id: Some(id), ..op.tx.require(run.thread_id)? };
    writer.put(&run)?;
    writer.put(&thread)?;
    writer.put(&RunProgressRow { id, heard_at: Some(op.now()), report_seq: None })?;
    let (token, as_run) = runs::issue_token(op, &permit, &run, ViaKind::Run)?;
    Ok(Some(Claim {
        id,
        thread: run.thread_id,
        parent: run.parent_thread_id,
        token,
        as_run,
        as_runner: runs::issue_token(op, &permit, &run, ViaKind::Handover)?.1,
        plan: match plan(op, &run, sandbox, thread.title) {
            Err(error @ Error::Store(_)) => return Err(error),
            plan => plan.map_err(|error| error.to_string()),
        },
    }))
}

fn plan(op: &Reading, run: &RunRow, sandbox: SandboxRow, title: String) -> Result<Plan> {
    let row = environments::named(op, Some(&sandbox.environment))?;
    let reveal = |principal, names| environments::reveal(op, &row, principal, names);
    let (settings, name) =
        (&row.settings, |id| op.tx.require::<PrincipalRow>(id).map(|row| row.name));
    let credential =
        settings.repository.as_ref().and_then(|repository| repository.credential.as_ref());
    let model =
        settings.model.as_ref().map(|model| models::endpoint(op, models::named(op, model)?));
    let history = history::of(op, run, &sandbox)?;
    let is_private = matches!(sandbox.job, SandboxJob::PrivateCommand(_));
    let work = match sandbox.job {
        SandboxJob::Task(task) => Work::Task(task),
        SandboxJob::Script(script) => Work::Script(script),
        SandboxJob::PrivateCommand(text) => Work::Script(Script { text, variables: Vec::new() }),
        SandboxJob::FollowUp(id) => {
            let redacted = || Error::invalid("the message that asked has been redacted");
            Work::Task(follow_ups::text_of(op, id)?.ok_or_else(redacted)?)
        }
    };
    let shared = settings.secrets.iter().flat_map(|name| reveal(None, std::slice::from_ref(name)));
    Ok(Plan {
        revision: (row.id, row.revision),
        work,
        is_private,
        is_sealed: sandbox.terms.is_some()
            && !environments::reaches_out(settings)
            && op.tx.require::<ThreadRow>(run.thread_id)?.private,
        folder: sandbox.folder,
        secrets: reveal(Some(run.authority.principal), &settings.secrets)?,
        shared_secrets: shared.flatten().collect(),
        git_credential: environments::reveal(op, &row, None, credential)?
            .pop()
            .map(|(_, value)| value),
        model: model.transpose()?,
        title,
        agent: name(run.agent_id)?,
        principal: name(run.authority.principal)?,
        history,
        takes_steering: sandbox.takes_steering,
        environment: settings.clone(),
    })
}

/// Asked with the run's token: whether it may go on, and what must not leave in its name.
pub fn check(op: &Reading) -> Result<Arc<Mask>> {
    let run = runs::of_token(op, ViaKind::Run)?.ok_or(Error::NotFound)?;
    op.authorize(WriteAction::Record, run.thread_id)?;
    op.work_mask(op.principal().id)
}

/// The same, before a call to its model, which also needs budget.
pub fn check_budget(op: &Reading) -> Result<Arc<Mask>> {
    let mask = check(op)?;
    budgets::check(op, op.author(), op.principal().id).map(|()| mask)
}

/// Counts a call at the gateway. It was paid for, so it counts even if the run has ended.
pub fn meter(op: &Writing, id: RunId, model: &Endpoint, used: Used) -> Result<()> {
    let run: RunRow = op.tx.require(id)?;
    let whose: (PrincipalId, _, _) = (run.agent_id, run.authority.principal, run.thread_id);
    usage::meter(
        op,
        &op.authorize(WriteAction::MeterUsage, WORKSPACE)?,
        id.into(),
        whose,
        model.prices,
        used,
    )
}

fn change(
    op: &Writing,
    id: RunId,
    change: impl FnOnce(SandboxRow) -> SandboxRow,
) -> Result<WritePermit> {
    let permit = op.authorize(WriteAction::RunSandboxes, WORKSPACE)?;
    op.with(&permit).put(&change(op.tx.require(id)?))?;
    Ok(permit)
}

pub fn keep_output(op: &Writing, id: RunId, output: &str) -> Result<()> {
    let principal = op.tx.require::<RunRow>(id)?.authority.principal;
    let private_output = Some(op.work_mask(principal)?.apply(output));
    change(op, id, |row| SandboxRow { private_output, ..row }).map(drop)
}

/// What a run has changed in its repository, and where that has gone.
#[derive(Clone)]
pub struct Change {
    pub patch: Vec<u8>,
    pub branch: Option<String>,
    pub pull_request: Option<String>,
}

pub fn keep_change(
    op: &Writing,
    id: RunId,
    Change { patch: body, branch, pull_request }: Change,
) -> Result<()> {
    let (run, bytes) = (op.tx.require::<RunRow>(id)?, body.len());
    let patch_bytes = u32::try_from(bytes).ok();
    let permit = change(op, id, |row| SandboxRow {
        patch_bytes,
        branch: branch.clone(),
        pull_request: pull_request.clone(),
        ..row
    })?;
    // The run may have been redacted while its patch was being made.
    let folder: SandboxRow = op.tx.require(op.tx.require::<SandboxRow>(id)?.folder)?;
    let body = if folder.folder_erased { REDACTED.into() } else { body };
    op.with(&permit).put(&PatchRow { id, body })?;
    let placement =
        Placement { thread: Some(run.thread_id), about: None, cause: Some(run.started_by) };
    Ok(op
        .with(&permit)
        .append(placement, Fact::RunPatched { run_id: id, bytes, branch, pull_request }.into())
        .map(drop)?)
}
