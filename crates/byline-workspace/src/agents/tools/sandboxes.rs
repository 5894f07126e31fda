//! The tools that hand work to a sandbox.

use byline_access::{ReadAction, WriteAction};
use byline_store::tables::{RunRow, SandboxJob, SandboxRow, TurnRow};
use byline_types::api::{NewRun, RunKind, Tool};
use byline_types::entry::ViaKind;
use byline_types::id::{RunId, ThreadId, TurnId};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::agents::sandboxes::exposure::Disclosure;
use crate::agents::sandboxes::{self, SandboxRequest};
use crate::agents::tools::arguments::parse;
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
    /// A branch to start from.
    #[serde(rename = "ref")]
    reference: Option<String>,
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

/// A call of either tool that is yet to be made.
pub(crate) struct SandboxCall {
    new: NewRun,
    request: SandboxRequest,
}

impl SandboxCall {
    pub(crate) fn read(op: &Reading, tool: Tool, arguments: &Map<String, Value>) -> Result<Self> {
        let (thread, environment, title, job, reference) = if tool == Tool::DelegateTask {
            let Delegate { environment, task, title, reference, thread_id } = parse(op, arguments)?;
            (
                thread_id,
                environment,
                title.unwrap_or("Delegated task".into()),
                SandboxJob::Task(task),
                reference.filter(|name| !name.trim().is_empty()),
            )
        } else {
            let Command { environment, command, thread_id } = parse(op, arguments)?;
            (thread_id, environment, "Command".into(), SandboxJob::PrivateCommand(command), None)
        };
        let thread =
            thread.ok_or_else(|| Error::invalid("give threadId, the thread to run it under"))?;
        let turn = calling_turn(op).map(|id| op.tx.require::<TurnRow>(id)).transpose()?;
        // A command's output is its call's result, and a task's report comes later.
        let wakes = tool == Tool::DelegateTask;
        if wakes {
            op.authorize(WriteAction::PostMessage, thread)?;
        }
        Ok(Self {
            new: NewRun {
                kind: RunKind::Sandbox,
                environment,
                reference,
                ..NewRun::local(thread, title)
            },
            request: SandboxRequest {
                root: turn.map(|turn| turn.root_id),
                wakes,
                ..SandboxRequest::new(job, op.subject.authority().clone())
            },
        })
    }

    /// What a person must approve first, if anything. A call that would fail even then fails here.
    pub(crate) fn needs_approval(&self, op: &Reading) -> Result<Option<Disclosure>> {
        sandboxes::needs_approval(op, &self.new, &self.request)
    }

    pub(crate) fn approved(self) -> Self {
        Self { request: SandboxRequest { approved: true, ..self.request }, ..self }
    }

    /// Queues the run. For a command, [`outcome`] says what came of it.
    pub(crate) fn start(self, op: &Writing) -> Result<Value> {
        let is_task = self.request.wakes;
        let run = sandboxes::request(op, self.new, self.request)?;
        Ok(match is_task {
            true => json!({"runId": run.id, "threadId": run.thread_id, "status": run.status}),
            false => json!({"runId": run.id}),
        })
    }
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
