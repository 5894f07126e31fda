//! The tools of MCP clients and of bots. Each is a few operations, so it can do nothing that its
//! caller could not do through the API.

mod arguments;
pub(crate) mod artifacts;
mod attachments;
mod rules;
pub(crate) mod sandboxes;
pub(crate) mod schemas;
mod threads;

use byline_access::{Question, ReadAction, Resource};
use byline_store::Query;
use byline_store::tables::EnvironmentRow;
use byline_types::Invalid;
use byline_types::api::{Nothing, Page, Tool, ToolInfo};
use byline_types::id::RunId;
use serde_json::{Value, json};

use self::arguments::parse;
use self::sandboxes::SandboxCall;
use crate::agents::room::Room;
use crate::documents::search;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Caller, Reading, Result, Workspaces, Writing};

pub use self::arguments::Arguments;
pub use self::attachments::image_in;

pub fn list(op: &Reading, (): (), _: Nothing) -> Result<Page<ToolInfo>> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    offered(op).map(Page::whole)
}

/// The caller's tools. Those that need an environment name the ones that there are.
pub(crate) fn offered(op: &Reading) -> Result<Vec<ToolInfo>> {
    let environments = op.tx.all(Query::<EnvironmentRow>::every())?;
    let names: Vec<_> = environments.into_iter().map(|row| row.name).collect();
    let given = Tool::ALL.iter().copied().filter(|tool| op.subject.authority().has_tool(*tool));
    let offer = |tool: Tool| {
        let mut info = schemas::describe(tool);
        if tool.uses_a_sandbox() {
            info.description += &format!(" The environments: {}.", json!(names));
        }
        info
    };
    Ok(given.map(offer).collect())
}

pub async fn call_tool(
    workspaces: &Workspaces,
    caller: &Caller,
    name: &str,
    arguments: Arguments,
) -> Result<Value> {
    let tool =
        name.parse::<Tool>().map_err(|invalid| Invalid { code: "unknown_tool", ..invalid })?;
    if tool == Tool::Search {
        search::await_index(workspaces, caller).await?;
    }
    if !tool.writes() {
        let reading = workspaces.read(caller, move |op| {
            let result = read(op, tool, &arguments, Room::PAGE)?;
            if tool == Tool::ReadAttachment {
                attachments::with_data(op, result)
            } else {
                Ok(result)
            }
        });
        return reading.await;
    }
    let result = workspaces.write_once(caller, move |op| write(op, tool, &arguments)).await?;
    match tool {
        Tool::RunCommand => await_command(workspaces, caller, sandboxes::started(&result)?).await,
        _ => Ok(result),
    }
}

pub(crate) async fn await_command(
    workspaces: &Workspaces,
    caller: &Caller,
    run: RunId,
) -> Result<Value> {
    let mut changes = workspaces.changes(caller.workspace);
    loop {
        if let Some(outcome) =
            workspaces.read(caller, move |op| sandboxes::outcome(op, run)).await?
        {
            return Ok(outcome);
        }
        // A busy log is looked at no more often than this.
        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        let _ = changes.changed().await;
    }
}

pub(crate) fn authorize(op: &Reading, tool: Tool) -> Result<()> {
    op.ask(Question {
        tool: Some(tool),
        ..Question::new(ReadAction::CallTool, &Resource::Workspace)
    })
    .map(drop)
}

pub(crate) fn read(op: &Reading, tool: Tool, arguments: &Arguments, room: Room) -> Result<Value> {
    authorize(op, tool)?;
    match tool {
        Tool::Search => threads::search(op, parse(op, arguments)?, room),
        Tool::ListThreads => threads::list(op, parse(op, arguments)?, room),
        Tool::ReadThread => threads::read(op, parse(op, arguments)?, room),
        Tool::ReadRecent => threads::recent(op, parse(op, arguments)?, room),
        Tool::ReadAttachment => attachments::read(op, parse(op, arguments)?, room),
        Tool::ListArtifacts => artifacts::list(op, parse(op, arguments)?, room),
        Tool::ReadArtifact => artifacts::read(op, parse(op, arguments)?, room),
        _ => Err(Invalid::new("unknown_tool", format!("{tool} is not a tool here")).into()),
    }
}

pub(crate) fn write(op: &Writing, tool: Tool, arguments: &Arguments) -> Result<Value> {
    authorize(op, tool)?;
    match tool {
        Tool::PostMessage => threads::post(op, parse(op, arguments)?),
        Tool::CreateThread => threads::create(op, parse(op, arguments)?),
        Tool::CreateArtifact => artifacts::create(op, parse(op, arguments)?),
        Tool::EditArtifact => artifacts::edit(op, parse(op, arguments)?),
        Tool::DraftRule => rules::draft(op, parse(op, arguments)?),
        Tool::RunCommand | Tool::DelegateTask => SandboxCall::read(op, tool, arguments)?.start(op),
        _ => read(op, tool, arguments, Room::PAGE),
    }
}
