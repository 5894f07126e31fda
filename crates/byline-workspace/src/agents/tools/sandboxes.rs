//! The tools that hand work to a sandbox.

use byline_access::{ReadAction, WriteAction};
use byline_store::tables::{RunRow, SandboxJob, SandboxRow, TurnRow};
use byline_types::api::{NewRun, RunKind};
use byline_types::entry::ViaKind;
use byline_types::id::{RunId, ThreadId, TurnId};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::agents::sandboxes::{self, SandboxRequest};
use crate::kernel::{Error, Reading, Result, Writing};

/// Gives a task to a coding agent, in a sandbox and a thread of its own. This returns at once. Its
/// report arrives in this thread when it ends, so say that it has started, and do not wait.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Delegate {
    /// Needed if there are several.
    environment: Option<String>,
    /// All that the agent needs to know: it cannot read this thread.
    task: String,
    /// A few words, which the whole thread sees.
    title: Option<String>,
    /// The thread to report to.
    thread_id: Option<ThreadId>,
}

/// Runs a shell command in a fresh sandbox, and returns the end of its output.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Command {
    /// Needed if there are several.
    environment: Option<String>,
    command: String,
    /// The thread to run it under.
    thread_id: Option<ThreadId>,
}

fn calling_turn(op: &Reading) -> Option<TurnId> {
    let via = &op.subject.stamp().via;
    via.id.parse().ok().filter(|_| via.kind == ViaKind::Runtime)
}

fn start(
    op: &Writing,
    thread: Option<ThreadId>,
    environment: Option<String>,
    title: String,
    job: SandboxJob,
) -> Result<RunRow> {
    let thread =
        thread.ok_or_else(|| Error::invalid("give threadId, the thread to run it under"))?;
    let root = calling_turn(op)
        .map(|id| op.tx.require::<TurnRow>(id))
        .transpose()?
        .map(|turn| turn.root_id);
    let new = NewRun { kind: RunKind::Sandbox, environment, ..NewRun::local(thread, title) };
    // A command's output is its call's result, and a task's report comes later.
    let (authority, wakes) = (op.subject.authority().clone(), matches!(job, SandboxJob::Task(_)));
    sandboxes::request(op, new, SandboxRequest { job, authority, root, wakes })
}

pub(super) fn delegate(
    op: &Writing,
    Delegate { environment, task, title, thread_id }: Delegate,
) -> Result<Value> {
    let run = start(
        op,
        thread_id,
        environment,
        title.unwrap_or("Delegated task".into()),
        SandboxJob::Task(task),
    )?;
    // Its report is posted there.
    op.authorize(WriteAction::PostMessage, run.parent_thread_id)?;
    Ok(json!({"runId": run.id, "threadId": run.thread_id, "status": run.status}))
}

/// Starts the command. [`outcome`] says what came of it.
pub(super) fn command(
    op: &Writing,
    Command { environment, command, thread_id }: Command,
) -> Result<Value> {
    let run =
        start(op, thread_id, environment, "Command".into(), SandboxJob::PrivateCommand(command))?;
    Ok(json!({"runId": run.id}))
}

pub(crate) fn started(result: &Value) -> Result<RunId> {
    Ok(result["runId"].as_str().unwrap_or_default().parse()?)
}

/// `None` while it runs. The caller is whoever started it.
pub(crate) fn outcome(op: &Reading, id: RunId) -> Result<Option<Value>> {
    let run: RunRow = op.tx.require(id)?;
    op.authorize(ReadAction::Open, run.parent_thread_id)?;
    let output = op.tx.require::<SandboxRow>(id)?.private_output;
    let mut told = json!({"status": run.status, "output": output});
    sandboxes::add_ending(op, id, &mut told, str::to_owned)?;
    Ok(run.handover_seq.map(|_| told))
}
