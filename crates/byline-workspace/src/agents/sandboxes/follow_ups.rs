//! A message to the agent in a sandbox's thread, which continues its work.

use byline_access::{CallFacts, Question, ReadAction, Resource, WriteAction};
use byline_core::authority::Authority;
use byline_store::Placement;
use byline_store::tables::{BotRow, RunProgressRow, RunRow, SandboxJob, SandboxRow, ThreadRow};
use byline_types::api::{RunKind, RunStatus, Tool};
use byline_types::entry::{Chat, Entry, Fact, ViaKind};
use byline_types::id::{EntryId, ThreadId};

use crate::agents::sandboxes::exposure::Exposure;
use crate::agents::sandboxes::{check_ready, row};
use crate::agents::{causation, environments, stopping};
use crate::conversation::messages;
use crate::kernel::facts::{self, WORKSPACE};
use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing, identity};

/// Any more become runs of their own.
const MOST_STEERING: usize = 100;

/// Refuses a message for the agent where there is none, or from a caller who asks for nothing.
pub(crate) fn check_may_send(op: &Reading, thread: ThreadId) -> Result<()> {
    let run = op.tx.require::<ThreadRow>(thread)?.run_id;
    let sandbox = run.map(|id| op.tx.get::<SandboxRow>(id)).transpose()?.flatten();
    if sandbox.is_none_or(|sandbox| matches!(sandbox.job, SandboxJob::PrivateCommand(_))) {
        return Err(Error::invalid(
            "toAgent is for the thread of a sandbox run's task, and this is none",
        ));
    }
    if !matches!(op.subject.stamp().via.kind, ViaKind::Session | ViaKind::Key) {
        return Err(Error::invalid("toAgent takes a member's own cookie or key"));
    }
    let calling = Question::new(ReadAction::CallTool, &Resource::Workspace);
    op.ask(Question { tool: Some(Tool::DelegateTask), ..calling }).map(drop)
}

/// A message's text as it now stands, unless it has been deleted.
pub(super) fn text_of(op: &Reading, id: EntryId) -> Result<Option<String>> {
    let first = op.tx.entry(id)?.ok_or(Error::NotFound)?.parse()?;
    Ok(messages::standing(op.tx, first)?.entry.payload.as_chat().map(|chat| chat.text))
}

/// The unfinished run in a thread whose agent works for this principal, and can be given a message.
fn steerable(op: &Reading, thread: ThreadId, asker: &Authority) -> Result<Option<SandboxRow>> {
    for run in op.tx.all(RunRow::unsettled())? {
        let Authority { principal, reach, .. } = &run.authority;
        if run.thread_id == thread
            && !run.status.is_final()
            && (*principal, reach) == (asker.principal, &asker.reach)
            && let sandbox = op.tx.require::<SandboxRow>(run.id)?
            && sandbox.takes_steering
            && sandbox.steering.len() < MOST_STEERING
        {
            return Ok(Some(sandbox));
        }
    }
    Ok(None)
}

/// Hands a message to the agent that is at work for its author. Otherwise it becomes a new run, with
/// their own authority. `op` is the system's.
pub(crate) fn follow_up(op: &Writing, thread: ThreadId, entry: &Entry) -> Result<()> {
    let permit = &op.authorize(WriteAction::RunSandboxes, WORKSPACE)?;
    let (child, link) = (op.tx.require::<ThreadRow>(thread)?, causation::behind(op, entry)?);
    let runs = op.tx.all(RunRow::in_thread(thread))?;
    // It will come after any that are queued.
    let ahead = runs.iter().filter(|run| Some(run.id) == child.run_id || !run.status.is_final());
    let last = ahead.max_by_key(|run| run.started_by).cloned();
    let Some((last, (asker, root))) = last.zip(link) else { return Ok(()) };
    let sandbox = op.tx.require::<SandboxRow>(last.id)?;
    if stopping::is_stopped_since(op, thread, entry.seq)? {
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
    let mut approved = false;
    for own in runs.iter().filter(|run| run.authority.principal == authority.principal) {
        approved |= op.tx.require::<SandboxRow>(own.id)?.terms == terms;
    }
    // The words that would leave are the person's own.
    let call = exposure.map(|exposure| CallFacts { leaves: false, ..exposure.facts(approved) });
    let advice = match call.is_some_and(|call| call.shows_secret && !approved) {
        true => ". Start a run of your own, with this one's branch as its ref",
        false => "",
    };
    let question = Question {
        named: Some(&sandbox.environment),
        call,
        ..Question::new(WriteAction::StartRun, &parent)
    };
    let ready = environment.and_then(|row| check_ready(op, &row, &authority).map(|()| row));
    let placement = |thread| Placement { thread: Some(thread), about: None, cause: Some(entry.id) };
    let hindered = |cause: String| {
        let text = format!("The work cannot go on: {cause}.");
        let notice = Chat { text, notice: true, ..Chat::default() };
        Ok(op.with(permit).append(placement(thread), notice.into()).map(drop)?)
    };
    let environment = match (ready, op.would_refuse(&authority, question)?) {
        (Err(error @ Error::Store(_)), _) => return Err(error),
        (_, Some(cause)) => return hindered(cause + advice),
        (Err(error), None) => return hindered(error.to_string()),
        (Ok(environment), None) => environment,
    };
    if let Some(mut at_work) = steerable(op, thread, &authority)? {
        at_work.steering.push(entry.id);
        return Ok(op.with(permit).put(&at_work)?);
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
        reference: sandbox.reference,
        ..row(&run, &environment, SandboxJob::FollowUp(entry.id), root)
    })?)
}
