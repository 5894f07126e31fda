//! What a turn keeps of each call: its result, for its principal, and a trace in its thread.

use byline_access::WriteAction;
use byline_core::batch::Batch;
use byline_core::{connector, window};
use byline_store::tables::{TurnRow, TurnStepRow};
use byline_types::api::{Tool, ToolCall};
use byline_types::entry::{EntryKind, Payload};
use serde_json::{Value, json};

use crate::agents::append;
use crate::conversation::producers::Sequencing;
use crate::kernel::{Error, Result, Writing};
use crate::people::grants;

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

/// What the model is told of a call that failed.
pub(super) fn as_result(error: &Error) -> Value {
    match error {
        Error::Conflict { more, .. } if !more.is_null() => {
            json!({"error": error.to_string(), "details": more})
        }
        _ => json!({"error": error.to_string()}),
    }
}

pub(super) fn finish_call(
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

/// Appends to the turn's thread as its bot, through the same check as any caller's append.
pub(super) fn say(op: &Writing, turn: &TurnRow, payloads: &[Payload]) -> Result<()> {
    append::append(op, turn.thread_id, Batch::new(payloads)?, &Sequencing::default()).map(drop)
}

/// The thread is shown that a tool was called, and nothing that the model chose to put in the call.
fn trace(kind: EntryKind, call: &ToolCall, number: usize) -> Payload {
    let is_named = call.tool.parse::<Tool>().is_ok() || connector::is_full_name(&call.tool);
    let tool = if is_named { call.tool.as_str() } else { "unknown" };
    Payload::of(kind).with("tool", tool).with("call", number)
}

/// What is handed to a sandbox or a connector is the exception: everyone in the thread sees that.
pub(super) fn trace_of_call(call: &ToolCall, number: usize) -> Payload {
    let trace = trace(EntryKind::ToolCall, call, number);
    match call.tool.parse().is_ok_and(Tool::uses_a_sandbox) || connector::is_full_name(&call.tool) {
        true => trace.with("arguments", call.arguments.clone()),
        false => trace,
    }
}
