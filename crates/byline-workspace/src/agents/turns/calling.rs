//! A turn's calls to Byline's own tools.

use byline_access::WriteAction;
use byline_store::tables::SandboxRow;
use byline_types::api::{Tool, ToolCall};
use byline_types::id::RunId;
use serde_json::json;

use crate::agents::room::Room;
use crate::agents::tools;
use crate::agents::turns::clearance::{self, Clearance};
use crate::agents::turns::results::{CallPlace, Called, as_result, finish_call};
use crate::agents::turns::running::RunningTurn;
use crate::agents::turns::schedule;
use crate::documents::search;
use crate::kernel::{Error, Result};

enum Started {
    /// A run whose end is the call's result.
    Command(RunId),
    Over(Called),
}

impl RunningTurn {
    /// Makes one call of a step, unless it must wait. A refusal is a result, and not an error.
    pub async fn call(&self, place: CallPlace, call: &ToolCall) -> Result<Called> {
        let outcome = match (call.tool.parse::<Tool>(), call.arguments.as_object().cloned()) {
            (_, None) => Err(Error::invalid(
                "the arguments were not valid JSON, or not an object; call it again",
            )),
            (Err(invalid), _) => Err(invalid.into()),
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
            let result = match clearance::clear_sandbox(op, &turn, number, tool, &arguments)? {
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
}
