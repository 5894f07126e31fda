//! Sandbox runs: asking for one, and what one leaves behind.

pub(crate) mod exposure;
pub(crate) mod follow_ups;
pub mod history;
pub mod launch;
pub mod steering;

use byline_access::{Question, ReadAction, Verdict, WriteAction, WritePermit};
use byline_core::authority::Authority;
use byline_core::branch;
use byline_store::Scan;
use byline_store::tables::{EnvironmentRow, PatchRow, RunRow, SandboxJob, SandboxRow};
use byline_types::api::{NewRun, Nothing, Order, Protocol, RunStatus};
use byline_types::entry::{Entry, EntryKind, ViaKind};
use byline_types::id::{EntryId, RunId};
use byline_types::{Invalid, limits};
use serde_json::{Value, json};

use self::exposure::{Disclosure, Exposure};
use crate::agents::{environments, runs};
use crate::kernel::{Error, Reading, Result, Writing};

/// A workspace with this many runs waiting takes no more.
const LONGEST_QUEUE: usize = 1_000;

/// What a sandbox run is asked for with, beyond any run.
pub(crate) struct SandboxRequest {
    pub job: SandboxJob,
    /// The caller's, or narrower.
    pub authority: Authority,
    /// The head of the chain of work that it belongs to. With none, it begins one.
    pub root: Option<EntryId>,
    /// Whether its handover starts a turn of its agent.
    pub wakes: bool,
    /// Whether a person has approved the turn's call that asks for it.
    pub approved: bool,
}

impl SandboxRequest {
    pub(crate) fn new(job: SandboxJob, authority: Authority) -> Self {
        Self { job, authority, root: None, wakes: false, approved: false }
    }
}

/// A run that may be queued.
struct Admitted {
    permit: WritePermit,
    environment: EnvironmentRow,
    terms: Option<String>,
    reference: Option<String>,
}

/// A hosted bot's sandbox is approved by a person, or is one more on the terms of the run that asks.
fn admit(op: &Reading, new: &NewRun, authority: &Authority, approved: bool) -> Result<Admitted> {
    let parent = op.resource(new.parent_thread_id)?;
    let starting =
        |named| Question { named: Some(named), ..Question::new(WriteAction::StartRun, &parent) };
    let environment = match environments::named(op, new.environment.as_deref()) {
        Ok(environment) => environment,
        // Only someone who may start a run is told which environments there are.
        Err(unknown) => {
            return op
                .ask(starting(new.environment.as_deref().unwrap_or_default()))
                .and(Err(unknown));
        }
    };
    let asking_run = runs::of_token(op, ViaKind::Run)?.map(|run| op.tx.get::<SandboxRow>(run.id));
    let inherited = asking_run.transpose()?.flatten().and_then(|sandbox| sandbox.terms);
    let exposure = (op.subject.asked_in().is_some() || inherited.is_some())
        .then(|| Exposure::of(op, &environment, authority.principal, &parent))
        .transpose()?
        .map(|exposure| exposure.starting_from(new.reference.as_deref()));
    let terms = exposure.as_ref().map(Exposure::terms);
    let call = exposure.map(|exposure| {
        exposure.facts(approved || (inherited == terms && new.reference.is_none()))
    });
    let permit = op.ask(Question { call, ..starting(&environment.name) })?;
    check_ready(op, &environment, authority)?;
    let reference = new.reference.as_ref().map(|name| branch::name("ref", name)).transpose()?;
    if reference.is_some() && environment.settings.repository.is_none() {
        return Err(Error::invalid(format!(
            "the environment {} has no repository for ref",
            environment.name
        )));
    }
    Ok(Admitted { permit, environment, terms, reference })
}

/// For a turn: why the gate refuses this run until a person approves it, if it does.
pub(crate) fn needs_approval(
    op: &Reading,
    new: &NewRun,
    SandboxRequest { authority, .. }: &SandboxRequest,
) -> Result<Option<Disclosure>> {
    let Admitted { environment, .. } = admit(op, new, authority, true)?;
    let parent = op.resource(new.parent_thread_id)?;
    let exposure = Exposure::of(op, &environment, authority.principal, &parent)?
        .starting_from(new.reference.as_deref());
    let unapproved = Question {
        named: Some(&environment.name),
        call: Some(exposure.facts(false)),
        ..Question::new(WriteAction::StartRun, &parent)
    };
    let Verdict { allowed, reasons } = op.verdict(&op.subject, unapproved)?;
    Ok((!allowed).then(|| exposure.disclosure(reasons)))
}

/// Queues a run. Its tokens are minted only at its launch, and no route returns them.
pub(crate) fn request(
    op: &Writing,
    new: NewRun,
    SandboxRequest { mut job, authority, root, wakes, approved }: SandboxRequest,
) -> Result<RunRow> {
    let Admitted { permit, environment, terms, reference } = admit(op, &new, &authority, approved)?;
    let mask = op.own_mask()?;
    let texts = match &mut job {
        SandboxJob::Task(text) | SandboxJob::PrivateCommand(text) => vec![text],
        SandboxJob::Script(script) => script.variables.iter_mut().map(|(_, value)| value).collect(),
        SandboxJob::FollowUp(_) => Vec::new(),
    };
    for text in texts {
        if text.len() > limits::ENTRY_BYTES {
            return Err(Invalid::too_large("a task may be 1 MiB").into());
        }
        *text = mask.apply(text);
    }

    let run = runs::open(op, &permit, &new, authority)?;
    let sandbox = row(&run, &environment, job, root.unwrap_or(run.started_by));
    op.with(&permit).insert(&SandboxRow { wakes, terms, reference, ..sandbox })?;
    Ok(run)
}

fn row(
    run: &RunRow,
    environment: &EnvironmentRow,
    job: SandboxJob,
    root_id: EntryId,
) -> SandboxRow {
    let is_for_the_agent = matches!(job, SandboxJob::Task(_) | SandboxJob::FollowUp(_));
    SandboxRow {
        id: run.id,
        environment: environment.name.clone(),
        takes_steering: is_for_the_agent
            && environment.settings.agent.protocol != Protocol::Command,
        steering: Vec::new(),
        job,
        folder: run.id,
        folder_erased: false,
        root_id,
        wakes: false,
        turn_id: None,
        call_number: None,
        private_output: None,
        patch_bytes: None,
        reference: None,
        branch: None,
        pull_request: None,
        terms: None,
    }
}

/// What can be known to be wrong before a launch is said at once.
fn check_ready(op: &Reading, environment: &EnvironmentRow, authority: &Authority) -> Result<()> {
    if authority.depth >= limits::DEPTH {
        return Err(Error::conflict("too_deep", "this chain of work is at the depth limit"));
    }
    if op.tx.count(RunRow::unsettled())? >= LONGEST_QUEUE as i64 {
        return Err(Error::conflict(
            "queue_full",
            format!("{LONGEST_QUEUE} runs are already waiting"),
        ));
    }
    let settings = &environment.settings;
    let credential =
        settings.repository.as_ref().and_then(|repository| repository.credential.as_ref());
    environments::reveal(op, environment, None, credential)?;
    environments::reveal(op, environment, Some(authority.principal), &settings.secrets).map(drop)
}

/// Tells a bot why a run failed, or where its change went. `fit` is applied to the agent's words.
pub(crate) fn add_ending(
    op: &Reading,
    run: RunId,
    told: &mut Value,
    fit: impl Fn(&str) -> String,
) -> Result<()> {
    let run: RunRow = op.tx.require(run)?;
    if let Some(SandboxRow { branch: Some(branch), pull_request, .. }) = op.tx.get(run.id)? {
        told["branch"] = branch.into();
        if let Some(page) = pull_request {
            told["pullRequest"] = page.into();
        }
    }
    let failures = Scan {
        thread: Some(run.thread_id),
        order: Order::Newest,
        after: run.handover_seq,
        beyond: Some(run.started_by.seq()),
        kind: Some(EntryKind::RunFailed),
        ..Scan::default()
    };
    if run.status != RunStatus::Failed || !op.may(ReadAction::Open, run.thread_id)? {
        return Ok(());
    }
    let time_outs = Scan { kind: Some(EntryKind::RunTimedOut), ..failures };
    let mut is_unknown = op.tx.entries(time_outs).next().is_some();
    for entry in op.tx.entries(failures) {
        let Entry { envelope, payload } = entry?.parse()?;
        let via = &envelope.stamp.via;
        if via.kind == ViaKind::Run && via.id == run.id.to_string() {
            let [class, message] = ["class", "message"].map(|field| payload.str(field).map(&fit));
            let code = payload.fields.get("exitCode").and_then(Value::as_u64);
            told["failure"] = json!({"class": class, "message": message, "exitCode": code});
            is_unknown |= payload.str("outcome") == Some("unknown");
            break;
        }
    }
    if is_unknown {
        told["outcome"] = "unknown".into();
        told["note"] = "The server stopped in the middle of it. It was not started again.".into();
    }
    Ok(())
}

pub fn patch(op: &Reading, id: RunId, _: Nothing) -> Result<Vec<u8>> {
    op.authorize(ReadAction::Open, op.find::<RunRow>(id)?.thread_id)?;
    let row = op.tx.get::<PatchRow>(id)?;
    Ok(row.map(|row| row.body).unwrap_or_default())
}
