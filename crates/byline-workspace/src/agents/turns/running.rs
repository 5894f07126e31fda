//! Each thing that a hosted bot's turn does to the workspace.
//!
//! Every write checks the turn's lease and the asker's rights in its own transaction, and stores
//! its effect together with the record of it. So a stopped or superseded turn writes nothing, and
//! a resumed one repeats nothing.

use byline_access::WriteAction;
use byline_core::batch::Batch;
use byline_core::window;
use byline_store::Scan;
use byline_store::tables::{SandboxRow, SummaryRow, TurnOpeningRow, TurnRow, TurnStepRow};
use byline_types::api::{Tool, ToolCall, TurnStatus};
use byline_types::entry::{Chat, Cut, EntryKind, Payload};
use byline_types::id::{AttachmentId, RunId, Seq};
use serde_json::{Value, json};

use crate::agents::models::{self, Endpoint};
use crate::agents::room::Room;
use crate::agents::turns::clearance::{self, Clearance};
use crate::agents::turns::context::{self, Overflow, Restraints, Step, TurnContext};
use crate::agents::turns::drafts::DraftWriter;
use crate::agents::turns::schedule::{self, Lease};
use crate::agents::turns::{self};
use crate::agents::usage::{self, Used};
use crate::agents::{append, budgets, tools};
use crate::conversation::producers::Sequencing;
use crate::conversation::{attachments, entries};
use crate::documents::search;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Caller, Error, Reading, Result, Workspaces, Writing};
use crate::people::grants;

const LOST: &str = "turn_lost";

pub struct RunningTurn {
    workspaces: Workspaces,
    system: Caller,
    as_turn: Caller,
    lease: Lease,
}

fn held(op: &Reading, lease: Lease) -> Result<TurnRow> {
    match op.tx.require::<TurnRow>(lease.id)? {
        turn if turn.status == TurnStatus::Started && turn.fence == lease.fence => Ok(turn),
        _ => Err(Error::conflict(LOST, "the turn was stopped, or taken over by another node")),
    }
}

/// Appends to the turn's thread as its bot, through the same check as any caller's append.
fn say(op: &Writing, turn: &TurnRow, payloads: &[Payload]) -> Result<()> {
    append::append(op, turn.thread_id, Batch::new(payloads)?, &Sequencing::default()).map(drop)
}

fn is_edited_since(op: &Reading, scan: &Scan, read_at: Seq) -> bool {
    let edits = Scan { after: Some(read_at), kind: Some(EntryKind::MessageEdited), ..scan.clone() };
    op.tx.entries(edits).next().is_some()
}

fn is_redacted_since(op: &Reading, scan: Scan, read_at: Seq) -> bool {
    let scan = Scan { after: Some(read_at), ..scan };
    let redactions = [EntryKind::Redacted, EntryKind::ArtifactRedacted].map(Some);
    redactions.into_iter().any(|kind| op.tx.entries(Scan { kind, ..scan }).next().is_some())
}

/// The thread is shown that a tool was called, and nothing that the model chose to put in the call.
fn trace(kind: EntryKind, call: &ToolCall, number: usize) -> Payload {
    Payload::of(kind)
        .with("tool", call.tool.parse().map_or("unknown", Tool::as_str))
        .with("call", number)
}

/// What is handed to a sandbox is the exception: everyone in the thread sees what it is to do.
fn trace_of_call(call: &ToolCall, number: usize) -> Payload {
    let trace = trace(EntryKind::ToolCall, call, number);
    match call.tool.parse().is_ok_and(Tool::uses_a_sandbox) {
        true => trace.with("arguments", call.arguments.clone()),
        false => trace,
    }
}

impl RunningTurn {
    pub fn new(workspaces: Workspaces, system: Caller, lease: Lease) -> Result<Self> {
        let as_turn = system.in_turn(lease.id, lease.asked_by)?.sharing_with(lease.asker);
        Ok(Self { as_turn, workspaces, system, lease })
    }

    async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Reading, TurnRow) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let lease = self.lease;
        self.workspaces.read(&self.as_turn, move |op| work(op, held(op, lease)?)).await
    }

    async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Writing, TurnRow) -> Result<T> + Clone + Send + 'static,
    ) -> Result<T> {
        let lease = self.lease;
        self.workspaces.write(&self.as_turn, move |op| work(op, held(op, lease)?)).await
    }

    /// What the model is to be shown, and a writer for streaming its answer to the thread's readers.
    pub async fn load(&self) -> Result<(TurnContext, DraftWriter)> {
        let loading =
            self.read(|op, turn| Ok((context::load(op, &turn, Restraints::default())?, turn)));
        let (loaded, turn) = loading.await?;
        Ok((loaded, DraftWriter::new(&self.workspaces, self.system.workspace, &turn)))
    }

    /// What it is to be shown after its server would not take a prompt.
    pub async fn reload(&self, restraints: Restraints) -> Result<TurnContext> {
        self.read(move |op, turn| context::load(op, &turn, restraints)).await
    }

    /// An image's media type and bytes, unless it has been redacted or hidden meanwhile.
    pub async fn image(&self, id: AttachmentId) -> Result<Option<(String, Vec<u8>)>> {
        self.read(move |op, _| match attachments::content(op, id) {
            Ok((file, body)) => Ok(Some((file.media_type, body))),
            Err(Error::NotFound | Error::Hidden(_)) => Ok(None),
            Err(error) => Err(error),
        })
        .await
    }

    /// Keeps the window that a model's server has told of, for later turns.
    pub async fn note_window(&self, model: Endpoint, tokens: u32) -> Result<()> {
        self.workspaces.write(&self.system, move |op| models::note_window(op, &model, tokens)).await
    }

    /// Asked before each model call: whether the turn may still write, and has budget left.
    pub async fn check(&self) -> Result<()> {
        self.read(|op, turn| {
            op.authorize(WriteAction::Record, turn.thread_id)?;
            budgets::check(op, turn.bot_id, turn.authority.principal)
        })
        .await
    }

    /// Counts a model call. It was paid for, so it counts even if the turn has been stopped.
    pub async fn meter(&self, model: &Endpoint, used: Used) -> Result<()> {
        let (id, prices) = (self.lease.id, model.prices);
        let counting = self.workspaces.write(&self.system, move |op| {
            let turn: TurnRow = op.tx.require(id)?;
            let whose = (turn.bot_id, turn.authority.principal, turn.thread_id);
            usage::meter(
                op,
                &op.authorize(WriteAction::MeterUsage, WORKSPACE)?,
                whose,
                prices,
                used,
            )
        });
        counting.await
    }

    /// Keeps a summary for later turns, unless something was redacted since its messages were read.
    pub async fn keep_summary(&self, body: String, of: &Overflow, read_at: Seq) -> Result<()> {
        let &Overflow { through, scale, .. } = of;
        self.write(move |op, TurnRow { thread_id, .. }| {
            let permit = op.authorize(WriteAction::Record, thread_id)?;
            let here = Scan { thread: Some(thread_id), ..Scan::default() };
            let is_newer = op
                .tx
                .first(SummaryRow::at(thread_id, scale))?
                .is_none_or(|old| old.through < through);
            if is_newer
                && !is_edited_since(op, &here, read_at)
                && !is_redacted_since(op, here, read_at)
            {
                op.with(&permit).put(&SummaryRow { thread_id, scale, through, body })?;
            }
            Ok(())
        })
        .await
    }

    /// Stores what the model asked for, before any of it is done. `first` numbers its first call.
    /// A new `opening` comes with the log's head when it was read, and is not kept past a redaction.
    pub async fn begin_step(
        &self,
        number: usize,
        first: usize,
        Step { said, calls, opaque }: Step,
        opening: Option<(Value, Seq)>,
    ) -> Result<()> {
        self.write(move |op, turn| {
            let words = (!said.trim().is_empty())
                .then(|| Payload::of(EntryKind::Assistant).with("text", said.as_str()));
            let traces =
                calls.iter().zip(first..).map(|(call, number)| trace_of_call(call, number));
            say(op, &turn, &words.into_iter().chain(traces).collect::<Vec<_>>())?;
            let step = TurnStepRow {
                turn_id: turn.id,
                number: number as i64,
                said,
                calls,
                opaque,
                private_sources: Vec::new(),
            };
            let permit = op.authorize(WriteAction::Record, turn.thread_id)?;
            if let Some((body, read_at)) = opening
                && !is_redacted_since(op, Scan::default(), read_at)
            {
                op.with(&permit).put(&TurnOpeningRow { turn_id: turn.id, body })?;
            }
            Ok(op.with(&permit).insert(&step)?)
        })
        .await
    }

    /// Makes one call of a step, unless it must wait. A refusal is a result, and not an error.
    pub async fn call(&self, place: CallPlace, call: &ToolCall) -> Result<Called> {
        let outcome = match (call.tool.parse::<Tool>(), call.arguments.as_object().cloned()) {
            (Err(invalid), _) => Err(invalid.into()),
            (_, None) => Err(Error::invalid(
                "the arguments were not valid JSON, or not an object; call it again",
            )),
            (Ok(tool), Some(arguments)) if tool.uses_a_sandbox() => {
                match self.start_sandbox(place, tool, arguments).await {
                    Ok(Started::Over(called)) => return Ok(called),
                    Ok(Started::Command(run)) => {
                        tools::await_command(&self.workspaces, &self.as_turn, run).await
                    }
                    Err(error) => Err(error),
                }
            }
            (Ok(tool), Some(mut arguments)) if tool.writes() => {
                let writing = self.write(move |op, turn| {
                    arguments.insert("threadId".into(), json!(turn.thread_id));
                    let result = tools::write(op, tool, &arguments)?;
                    finish_call(op, &turn, place, Ok(result))
                });
                match writing.await {
                    Ok(called) => return Ok(called),
                    Err(error) => Err(error),
                }
            }
            (Ok(tool), Some(arguments)) => {
                if tool == Tool::Search {
                    search::await_index(&self.workspaces, &self.system).await?;
                }
                self.read(move |op, _| {
                    tools::read(op, tool, &arguments, Room::for_result(place.room))
                })
                .await
            }
        };
        match outcome {
            Err(error @ (Error::Store(_) | Error::Internal(_))) => Err(error),
            outcome => {
                let outcome = outcome.map_err(|error| as_result(&error));
                self.write(move |op, turn| finish_call(op, &turn, place, outcome)).await
            }
        }
    }

    /// Queues the run, unless an earlier attempt at this call has, or a person must approve it first.
    async fn start_sandbox(
        &self,
        place: CallPlace,
        tool: Tool,
        arguments: tools::Arguments,
    ) -> Result<Started> {
        let (system, number) = (self.system.clone(), place.number as i64);
        self.write(move |op, turn| {
            if let Some(started) = op.tx.first(SandboxRow::awaited_by(turn.id, Some(number)))? {
                return Ok(Started::Command(started.id));
            }
            let result = match clearance::clear(op, &turn, number, tool, &arguments)? {
                Clearance::Cleared(call) => call.start(op)?,
                Clearance::Waits(approval) => {
                    schedule::set_aside(&op.as_caller(system)?, turn, approval)?;
                    return Ok(Started::Over(Called::Waits));
                }
            };
            if tool == Tool::DelegateTask {
                return finish_call(op, &turn, place, Ok(result)).map(Started::Over);
            }
            let id = tools::sandboxes::started(&result)?;
            let awaited = SandboxRow {
                turn_id: Some(turn.id),
                call_number: Some(number),
                ..op.tx.require(id)?
            };
            op.with(&op.authorize(WriteAction::Record, turn.thread_id)?).put(&awaited)?;
            Ok(Started::Command(id))
        })
        .await
    }

    /// Posts the answer and settles the turn, together.
    pub async fn answer(&self, text: String, cut: Option<Cut>, reason: String) -> Result<()> {
        let system = self.system.clone();
        self.write(move |op, turn| {
            let permit = op.authorize(WriteAction::PostMessage, turn.thread_id)?;
            let chat = Chat { text, cut, reply_to: Some(turn.entry_id), ..Chat::default() };
            entries::store(op, &permit, (turn.thread_id, op.caller.cause), chat.into())?;
            let op = op.as_caller(system)?;
            let permit = op.authorize(WriteAction::ScheduleTurns, WORKSPACE)?;
            turns::settle(&op, &permit, turn, TurnStatus::Completed, &reason).map(drop)
        })
        .await
    }

    /// Settles the turn with no answer, if it is still this node's to settle.
    pub async fn give_up(&self, status: TurnStatus, reason: String) -> Result<()> {
        let lease = self.lease;
        let settling = self.workspaces.write(&self.system, move |op| {
            turns::settle(
                op,
                &op.authorize(WriteAction::ScheduleTurns, WORKSPACE)?,
                held(op, lease)?,
                status,
                &reason,
            )
        });
        match settling.await {
            Ok(_) | Err(Error::Conflict { code: LOST, .. }) => Ok(()),
            Err(error) => Err(error),
        }
    }
}

/// Which call of which step, and its number within the whole turn.
#[derive(Clone, Copy)]
pub struct CallPlace {
    pub step: usize,
    pub index: usize,
    pub number: usize,
    /// How much of the window its result may take.
    pub room: usize,
}

/// What came of a call.
pub enum Called {
    /// What the model is to be told.
    Result(String),
    /// The turn has been set aside, and is taken up again once a person has decided.
    Waits,
}

enum Started {
    /// A run whose end is the call's result.
    Command(RunId),
    Over(Called),
}

/// What the model is told of a call that failed.
fn as_result(error: &Error) -> Value {
    match error {
        Error::Conflict { more, .. } if !more.is_null() => {
            json!({"error": error.to_string(), "details": more})
        }
        _ => json!({"error": error.to_string()}),
    }
}

fn finish_call(
    op: &Writing,
    turn: &TurnRow,
    place: CallPlace,
    outcome: Result<Value, Value>,
) -> Result<Called> {
    let permit = op.authorize(WriteAction::Record, turn.thread_id)?;
    let mut step =
        op.tx.first(TurnStepRow::at(turn.id, place.step as i64))?.ok_or(Error::NotFound)?;
    let call = step.calls.get_mut(place.index).ok_or(Error::NotFound)?;
    say(op, turn, &[trace(EntryKind::ToolResult, call, place.number).with("ok", outcome.is_ok())])?;

    let (Ok(mut result) | Err(mut result)) = outcome;
    op.work_mask(op.principal().id)?.apply_to_json(&mut result);
    let result = fitted(result, place.room).to_string();
    call.result = Some(result.clone());
    if op.principal().rule.is_some() {
        grants::note_held(op, op.principal().id, &mut step.private_sources)?;
    }
    op.with(&permit).put(&step)?;
    Ok(Called::Result(result))
}

/// Tools that read page their results. A command's output or a conflict's details can only be cut.
fn fitted(mut result: Value, room: usize) -> Value {
    let excess = window::json_size(&result).saturating_sub(room);
    if excess == 0 {
        return result;
    }
    if let Some(output) = result["output"].as_str() {
        let end = &output[window::beginning(output, excess).len()..];
        result["output"] = format!("[the beginning is cut] …{end}").into();
    } else if let Some(details) = result.get_mut("details") {
        let kept = window::json_size(details).saturating_sub(excess) / 2;
        *details =
            [window::beginning(&details.to_string(), kept), window::CUT_SHORT].concat().into();
    }
    result
}
