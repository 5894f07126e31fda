//! The tools of MCP clients and of bots. Each is a few operations, so it can do nothing that its
//! caller could not do through the API.

pub(crate) mod artifacts;
mod rules;
pub(crate) mod sandboxes;
mod threads;

use byline_access::{Question, ReadAction, Resource};
use byline_store::Query;
use byline_store::tables::EnvironmentRow;
use byline_types::api::{Nothing, Page, Tool, ToolInfo};
use byline_types::id::RunId;
use byline_types::{Invalid, json};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use self::sandboxes::SandboxCall;
use crate::documents::search;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Caller, Reading, Result, Workspaces, Writing};

pub type Arguments = Map<String, Value>;

pub fn describe(tool: Tool) -> ToolInfo {
    let (description, input_schema) = match tool {
        Tool::Search => schema::<threads::Search>(),
        Tool::ListThreads => schema::<threads::List>(),
        Tool::ReadThread => schema::<threads::Read>(),
        Tool::PostMessage => schema::<threads::Post>(),
        Tool::ListArtifacts => schema::<artifacts::List>(),
        Tool::ReadArtifact => schema::<artifacts::Read>(),
        Tool::CreateArtifact => schema::<artifacts::Create>(),
        Tool::EditArtifact => schema::<artifacts::Edit>(),
        Tool::DraftRule => schema::<rules::DraftRule>(),
        Tool::RunCommand => schema::<sandboxes::Command>(),
        Tool::DelegateTask => schema::<sandboxes::Delegate>(),
        Tool::Unknown => Default::default(),
    };
    ToolInfo { name: tool.to_string(), description, input_schema, read_only: !tool.writes() }
}

/// A tool's description is the doc comment of its arguments. Models follow no references.
fn schema<T: JsonSchema>() -> (String, Arguments) {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    let description =
        schema.remove("description").and_then(|text| Some(text.as_str()?.replace('\n', " ")));
    (description.unwrap_or_default(), schema.as_object().cloned().unwrap_or_default())
}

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
        let mut info = describe(tool);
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
        return workspaces.read(caller, move |op| read(op, tool, &arguments)).await;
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

fn parse<T: DeserializeOwned>(arguments: &Arguments) -> Result<T> {
    Ok(json::read(arguments)?)
}

pub(crate) fn authorize(op: &Reading, tool: Tool) -> Result<()> {
    op.ask(Question {
        tool: Some(tool),
        ..Question::new(ReadAction::CallTool, &Resource::Workspace)
    })
    .map(drop)
}

pub(crate) fn read(op: &Reading, tool: Tool, arguments: &Arguments) -> Result<Value> {
    authorize(op, tool)?;
    match tool {
        Tool::Search => threads::search(op, parse(arguments)?),
        Tool::ListThreads => threads::list(op, parse(arguments)?),
        Tool::ReadThread => threads::read(op, parse(arguments)?),
        Tool::ListArtifacts => artifacts::list(op, parse(arguments)?),
        Tool::ReadArtifact => artifacts::read(op, parse(arguments)?),
        _ => Err(Invalid::new("unknown_tool", format!("{tool} is not a tool here")).into()),
    }
}

pub(crate) fn write(op: &Writing, tool: Tool, arguments: &Arguments) -> Result<Value> {
    authorize(op, tool)?;
    match tool {
        Tool::PostMessage => threads::post(op, parse(arguments)?),
        Tool::CreateArtifact => artifacts::create(op, parse(arguments)?),
        Tool::EditArtifact => artifacts::edit(op, parse(arguments)?),
        Tool::DraftRule => rules::draft(op, parse(arguments)?),
        Tool::RunCommand | Tool::DelegateTask => SandboxCall::read(op, tool, arguments)?.start(op),
        _ => read(op, tool, arguments),
    }
}
