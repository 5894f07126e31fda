//! Each thing that a hosted bot's turn does to the workspace.
//!
//! Every write checks the turn's lease and the asker's rights in its own transaction, and stores
//! its effect together with the record of it. So a stopped or superseded turn writes nothing, and
//! a resumed one repeats nothing.

use byline_access::WriteAction;
use byline_core::batch::Batch;
use byline_store::Scan;
use byline_store::tables::{SandboxRow, SummaryRow, TurnRow, TurnStepRow};
use byline_types::api::{Tool, ToolCall, TurnStatus};
use byline_types::entry::{EntryKind, Payload};
use byline_types::id::Seq;
use serde_json::{Value, json};

use crate::agents::models::Endpoint;
use crate::agents::turns::context::{self, Step, TurnContext};
use crate::agents::turns::drafts::DraftWriter;
use crate::agents::turns::schedule::Lease;
use crate::agents::turns::{self};
use crate::agents::usage::{self, Used};
use crate::agents::{append, budgets, tools};
use crate::conversation::producers::Sequencing;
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

/// The thread is shown that a tool was called, and nothing that the model chose to put in the call.
fn trace(kind: EntryKind, call: &ToolCall, number: usize) -> Payload {
    Payload::of(kind)
        .with("tool", call.tool.parse().map_or("unknown", Tool::as_str))
        .with("call", number)
}

impl RunningTurn {
    pub fn new(workspaces: Workspaces, system: Caller, lease: Lease) -> Result<Self> {
        Ok(Self { as_turn: system.in_turn(lease.id, lease.asked_by)?, workspaces, system, lease })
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
        work: impl FnOnce(&Writing, TurnRow) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let lease = self.lease;
        self.workspaces.write(&self.as_turn, move |op| work(op, held(op, lease)?)).await
    }

    /// What the model is to be shown, and a writer for streaming its answer to the thread's readers.
    pub async fn load(&self) -> Result<(TurnContext, DraftWriter)> {
        let (loaded, turn) = self.read(|op, turn| Ok((context::load(op, &turn)?, turn))).await?;
        Ok((loaded, DraftWriter::new(&self.workspaces, self.system.workspace, &turn)))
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
    pub async fn keep_summary(&self, body: String, through: Seq, read_at: Seq) -> Result<()> {
        self.write(move |op, TurnRow { thread_id, .. }| {
            let permit = op.authorize(WriteAction::Record, thread_id)?;
            let redactions = Scan {
                thread: Some(thread_id),
                after: Some(read_at),
                kind: Some(EntryKind::Redacted),
                ..Scan::default()
            };
            let is_newer =
                op.tx.get::<SummaryRow>(thread_id)?.is_none_or(|old| old.through < through);
            if is_newer && op.tx.entries(redactions).next().is_none() {
                op.with(&permit).put(&SummaryRow { thread_id, through, body })?;
            }
            Ok(())
        })
        .await
    }

    /// Stores what the model asked for, before any of it is done. `first` numbers its first call.
    pub async fn begin_step(
        &self,
        number: usize,
        first: usize,
        Step { said, calls }: Step,
    ) -> Result<()> {
        self.write(move |op, turn| {
            let words = (!said.trim().is_empty())
                .then(|| Payload::of(EntryKind::Assistant).with("text", said.as_str()));
            let traces = calls
                .iter()
                .zip(first..)
                .map(|(call, number)| trace(EntryKind::ToolCall, call, number));
            say(op, &turn, &words.into_iter().chain(traces).collect::<Vec<_>>())?;
            let step = TurnStepRow {
                turn_id: turn.id,
                number: number as i64,
                said,
                calls,
                private_sources: Vec::new(),
            };
            Ok(op.with(&op.authorize(WriteAction::Record, turn.thread_id)?).insert(&step)?)
        })
        .await
    }

    /// Makes one call of a step, and gives what the model is to be told. A refusal is such a
    /// result, and not an error.
    pub async fn call(&self, place: CallPlace, call: &ToolCall) -> Result<String> {
        let outcome = match (call.tool.parse::<Tool>(), call.arguments.as_object().cloned()) {
            (Err(invalid), _) => Err(invalid.into()),
            (_, None) => Err(Error::invalid(
                "the arguments were not valid JSON, or not an object; call it again",
            )),
            (Ok(Tool::RunCommand), Some(arguments)) => self.run_command(place, arguments).await,
            (Ok(tool), Some(mut arguments)) if tool.writes() => {
                let writing = self.write(move |op, turn| {
                    arguments.insert("threadId".into(), json!(turn.thread_id));
                    let result = tools::write(op, tool, &arguments)?;
                    finish_call(op, &turn, place, Ok(result))
                });
                match writing.await {
                    Ok(stored) => return Ok(stored),
                    Err(error) => Err(error),
                }
            }
            (Ok(tool), Some(arguments)) => {
                if tool == Tool::Search {
                    search::await_index(&self.workspaces, &self.system).await?;
                }
                self.read(move |op, _| tools::read(op, tool, &arguments)).await
            }
        };
        match outcome {
            Err(error @ (Error::Store(_) | Error::Internal(_))) => Err(error),
            outcome => self.write(move |op, turn| finish_call(op, &turn, place, outcome)).await,
        }
    }

    /// Starts the command, unless an earlier attempt at this call has, and waits for it.
    async fn run_command(
        &self,
        place: CallPlace,
        mut arguments: tools::Arguments,
    ) -> Result<Value> {
        let call_number = Some(place.number as i64);
        let starting = self.write(move |op, turn| {
            if let Some(started) = op.tx.first(SandboxRow::awaited_by(turn.id, call_number))? {
                return Ok(started.id);
            }
            arguments.insert("threadId".into(), json!(turn.thread_id));
            let id = tools::sandboxes::started(&tools::write(op, Tool::RunCommand, &arguments)?)?;
            let awaited = SandboxRow { turn_id: Some(turn.id), call_number, ..op.tx.require(id)? };
            op.with(&op.authorize(WriteAction::Record, turn.thread_id)?).put(&awaited)?;
            Ok(id)
        });
        tools::await_command(&self.workspaces, &self.as_turn, starting.await?).await
    }

    /// Posts the answer and settles the turn, together.
    pub async fn answer(&self, text: String) -> Result<()> {
        let system = self.system.clone();
        self.write(move |op, turn| {
            say(op, &turn, &[Payload::chat(text).with("replyTo", turn.entry_id.to_string())])?;
            let op = op.as_caller(system)?;
            turns::settle(
                &op,
                &op.authorize(WriteAction::ScheduleTurns, WORKSPACE)?,
                turn,
                TurnStatus::Completed,
                "it answered",
            )
            .map(drop)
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
}

fn finish_call(
    op: &Writing,
    turn: &TurnRow,
    place: CallPlace,
    outcome: Result<Value>,
) -> Result<String> {
    let permit = op.authorize(WriteAction::Record, turn.thread_id)?;
    let mut step =
        op.tx.first(TurnStepRow::at(turn.id, place.step as i64))?.ok_or(Error::NotFound)?;
    let call = step.calls.get_mut(place.index).ok_or(Error::NotFound)?;
    say(op, turn, &[trace(EntryKind::ToolResult, call, place.number).with("ok", outcome.is_ok())])?;

    let mut result = outcome.unwrap_or_else(|error| match &error {
        Error::Conflict { more, .. } if !more.is_null() => {
            json!({"error": error.to_string(), "details": more})
        }
        _ => json!({"error": error.to_string()}),
    });
    op.whole_mask()?.apply_to_json(&mut result);
    call.result = Some(result.to_string());
    if op.principal().rule.is_some() {
        grants::note_held(op, op.principal().id, &mut step.private_sources)?;
    }
    op.with(&permit).put(&step)?;
    Ok(result.to_string())
}
