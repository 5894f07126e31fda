//! Sandbox runs: asking for one, continuing one, and what one leaves behind.

pub mod launch;

use byline_access::{Question, ReadAction, WriteAction};
use byline_core::authority::Authority;
use byline_store::tables::{
    BotRow, EnvironmentRow, PatchRow, RunProgressRow, RunRow, SandboxJob, SandboxRow, ThreadRow,
};
use byline_store::{Placement, Scan};
use byline_types::api::{NewRun, Nothing, Order, RunKind, RunStatus};
use byline_types::entry::{Chat, Entry, EntryKind, Fact, ViaKind};
use byline_types::id::{EntryId, RunId, ThreadId};
use byline_types::{Invalid, limits};
use quick_cache::sync::Cache;
use serde_json::{Value, json};

use crate::agents::{causation, environments, runs};
use crate::kernel::facts::{self, WORKSPACE};
use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing, identity};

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
}

/// Queues a run. Its tokens are minted only at its launch, and no route returns them.
pub(crate) fn request(
    op: &Writing,
    new: NewRun,
    SandboxRequest { mut job, authority, root, wakes }: SandboxRequest,
) -> Result<RunRow> {
    let parent = op.resource(new.parent_thread_id)?;
    let environment = environments::named(op, new.environment.as_deref());
    let named = environment
        .as_ref()
        .map_or(new.environment.as_deref().unwrap_or_default(), |row| &row.name);
    let permit =
        op.ask(Question { named: Some(named), ..Question::new(WriteAction::StartRun, &parent) })?;
    let environment = environment?;
    check_ready(op, &environment, &authority)?;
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
    let sandbox = row(&run, environment.name, job, root.unwrap_or(run.started_by));
    op.with(&permit).insert(&SandboxRow { wakes, ..sandbox })?;
    Ok(run)
}

fn row(run: &RunRow, environment: String, job: SandboxJob, root_id: EntryId) -> SandboxRow {
    SandboxRow {
        id: run.id,
        environment,
        job,
        folder: run.id,
        root_id,
        wakes: false,
        turn_id: None,
        call_number: None,
        private_output: None,
        patch_bytes: None,
        branch: None,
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

/// Whether each thread belongs to a sandbox run, which never changes.
struct SandboxThreads(Cache<ThreadId, bool>);

impl Default for SandboxThreads {
    fn default() -> Self {
        Self(Cache::new(20_000))
    }
}

pub(crate) fn is_theirs(op: &Reading, thread: ThreadId) -> Result<bool> {
    op.shared.extension::<SandboxThreads>().0.get_or_insert_with(&thread, || {
        let run = op.tx.require::<ThreadRow>(thread)?.run_id;
        Ok(run.map(|id| op.tx.get::<SandboxRow>(id)).transpose()?.flatten().is_some())
    })
}

/// A person's message in a sandbox's thread continues its work, as a new run with their own
/// authority. `op` is the director.
pub(crate) fn follow_up(op: &Writing, thread: ThreadId, entry: &Entry) -> Result<()> {
    let permit = &op.authorize(WriteAction::RunSandboxes, WORKSPACE)?;
    let (child, link) = (op.tx.require::<ThreadRow>(thread)?, causation::behind(op, entry)?);
    let Some((last, (asker, root))) = child.run_id.zip(link) else { return Ok(()) };
    let (last, sandbox) = (op.tx.require::<RunRow>(last)?, op.tx.require::<SandboxRow>(last)?);
    if matches!(sandbox.job, SandboxJob::PrivateCommand(_)) {
        return Ok(());
    }
    // Only a hosted bot's voice passes to someone else's run. Nobody continues as another person.
    let bot =
        op.tx.get::<BotRow>(last.agent_id)?.filter(|bot| bot.model_id.is_some()).map(|bot| bot.id);
    let through =
        bot.map(|bot| identity::through_bot(op.tx, asker.clone(), bot)).transpose()?.flatten();
    let authority = through.unwrap_or(asker);

    let parent = facts::resource(op.tx, authority.principal, last.parent_thread_id)?;
    let question = Question {
        named: Some(&sandbox.environment),
        ..Question::new(WriteAction::StartRun, &parent)
    };
    let ready = environments::named(op, Some(&sandbox.environment))
        .and_then(|row| check_ready(op, &row, &authority));
    let hindrance = match ready {
        Err(error @ Error::Store(_)) => return Err(error),
        ready => {
            op.would_refuse(&authority, question)?.or(ready.err().map(|error| error.to_string()))
        }
    };
    let placement = |thread| Placement { thread: Some(thread), about: None, cause: Some(entry.id) };
    if let Some(cause) = hindrance {
        let notice = Chat {
            text: format!("The work cannot go on: {cause}."),
            notice: true,
            ..Chat::default()
        };
        return Ok(op.with(permit).append(placement(thread), notice.into()).map(drop)?);
    }

    let id = fresh_id();
    let started = Fact::ChildStarted { child_thread_id: thread, run_id: id, title: child.title };
    let is_same_principal = authority.principal == last.authority.principal;
    let for_asker = op.as_caller(op.caller.reporting_for(authority.principal))?;
    let announcing = for_asker.authorize(WriteAction::AppendFact, last.parent_thread_id)?;
    let run = RunRow {
        id,
        kind: RunKind::Sandbox,
        status: RunStatus::Queued,
        agent_id: bot.unwrap_or(authority.principal),
        authority,
        started_by: op
            .with(&announcing)
            .append(placement(last.parent_thread_id), started.into())?
            .0,
        created_at: op.now(),
        handover_seq: None,
        ..last
    };
    op.with(permit).insert(&run)?;
    op.with(permit).insert(&RunProgressRow { id, heard_at: Some(op.now()), report_seq: None })?;
    Ok(op.with(permit).insert(&SandboxRow {
        folder: if is_same_principal { sandbox.folder } else { id },
        wakes: sandbox.wakes && bot.is_some(),
        ..row(&run, sandbox.environment, SandboxJob::FollowUp(entry.id), root)
    })?)
}

/// Tells a bot why a run failed, or where its change went. `fit` is applied to the agent's words.
pub(crate) fn add_ending(
    op: &Reading,
    run: RunId,
    told: &mut Value,
    fit: impl Fn(&str) -> String,
) -> Result<()> {
    let run: RunRow = op.tx.require(run)?;
    if let Some(branch) = op.tx.get::<SandboxRow>(run.id)?.and_then(|sandbox| sandbox.branch) {
        told["branch"] = branch.into();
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
    for entry in op.tx.entries(failures) {
        let Entry { envelope, payload } = entry?.parse()?;
        let via = &envelope.stamp.via;
        if via.kind == ViaKind::Run && via.id == run.id.to_string() {
            let [class, message] = ["class", "message"].map(|field| payload.str(field).map(&fit));
            let code = payload.fields.get("exitCode").and_then(Value::as_u64);
            told["failure"] = json!({"class": class, "message": message, "exitCode": code});
            break;
        }
    }
    Ok(())
}

pub fn patch(op: &Reading, id: RunId, _: Nothing) -> Result<Vec<u8>> {
    op.authorize(ReadAction::Open, op.find::<RunRow>(id)?.thread_id)?;
    let row = op.tx.get::<PatchRow>(id)?;
    Ok(row.map(|row| row.body).unwrap_or_default())
}
