//! A person's message in a sandbox's thread, which continues its work.

use byline_access::{CallFacts, Question, WriteAction};
use byline_store::Placement;
use byline_store::tables::{BotRow, RunProgressRow, RunRow, SandboxJob, SandboxRow, ThreadRow};
use byline_types::api::{RunKind, RunStatus};
use byline_types::entry::{Chat, Entry, Fact};
use byline_types::id::ThreadId;
use quick_cache::sync::Cache;

use crate::agents::sandboxes::exposure::Exposure;
use crate::agents::sandboxes::{check_ready, row};
use crate::agents::{causation, environments, stopping};
use crate::kernel::facts::{self, WORKSPACE};
use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing, identity};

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
    if matches!(sandbox.job, SandboxJob::PrivateCommand(_))
        || stopping::is_stopped_since(op, thread, entry.seq)?
    {
        return Ok(());
    }
    // Only a hosted bot's voice passes to someone else's run. Nobody continues as another person.
    let bot =
        op.tx.get::<BotRow>(last.agent_id)?.filter(|bot| bot.model_id.is_some()).map(|bot| bot.id);
    let through =
        bot.map(|bot| identity::through_bot(op.tx, asker.clone(), bot)).transpose()?.flatten();
    let authority = through.unwrap_or(asker);

    let parent = facts::resource(op.tx, &authority, last.parent_thread_id)?;
    let environment = environments::named(op, Some(&sandbox.environment));
    // Writing to a bot's agent is asking the bot, which gets no personal secret without approval.
    let exposure = match (&environment, bot) {
        (Ok(row), Some(_)) => Some(Exposure::of(op, row, authority.principal, &parent)?),
        _ => None,
    };
    let is_same_principal = authority.principal == last.authority.principal;
    let terms = exposure.as_ref().map(Exposure::terms);
    let call = exposure.map(|exposure| {
        let approved = is_same_principal && sandbox.terms == terms;
        // The words that would leave are the person's own.
        CallFacts { leaves: false, ..exposure.facts(approved) }
    });
    let question = Question {
        named: Some(&sandbox.environment),
        call,
        ..Question::new(WriteAction::StartRun, &parent)
    };
    let ready = environment.and_then(|row| check_ready(op, &row, &authority));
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
    let keeps_folder =
        is_same_principal && !op.tx.require::<SandboxRow>(sandbox.folder)?.folder_erased;
    op.with(permit).insert(&run)?;
    op.with(permit).insert(&RunProgressRow { id, heard_at: Some(op.now()), report_seq: None })?;
    Ok(op.with(permit).insert(&SandboxRow {
        folder: if keeps_folder { sandbox.folder } else { id },
        wakes: sandbox.wakes && bot.is_some(),
        terms,
        ..row(&run, sandbox.environment, SandboxJob::FollowUp(entry.id), root)
    })?)
}
