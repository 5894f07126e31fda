//! What is sure or likely to go wrong when a rule runs in this workspace.

use byline_core::rule::{self, ApprovalStep, Bindings, Compiled, StepAction};
use byline_store::tables::{
    ConnectorRow, ConnectorToolRow, DestinationRow, EnvironmentRow, PrincipalRow,
};
use byline_types::api::{ConnectorCredential, Mistake, NameKind, PrincipalKind, Role, ToolPolicy};
use byline_types::id::ResourceId;
use serde_json::{Map, Value};

use crate::documents::lookup::member;
use crate::documents::rule_names;
use crate::kernel::{Reading, Result, membership};

/// A step's field, and what is wrong there.
type Warning = (&'static str, String);

pub(crate) fn warnings(
    op: &Reading,
    source: &str,
    rule: &Compiled,
    bindings: &Bindings,
) -> Result<Vec<Mistake>> {
    let is_outside = |name: &str| {
        member(op, name).is_ok_and(|bot| bot.is_some_and(|bot| bot.keeper_id.is_some()))
    };
    let mut faults = Vec::new();
    for (index, step) in rule.definition.steps.iter().enumerate() {
        for (field, message) in of_step(op, &step.action, bindings)? {
            let path = format!("steps.{index}.{field}");
            faults.extend(rule.is_intact(index).then_some((path, message)));
        }
    }
    for named in &rule.names {
        let approver = (named.kind == NameKind::Group).then(|| member(op, &named.name));
        let message = match approver
            .transpose()?
            .flatten()
            .filter(|row| row.kind != PrincipalKind::Group)
        {
            Some(row) if row.kind == PrincipalKind::Person && row.role >= Some(Role::Member) => {
                None
            }
            Some(row) => {
                Some(format!("{} cannot approve: only a person who may post can", row.name))
            }
            None => rule_names::trouble(op, bindings, named)?.filter(|_| !named.name.is_empty()),
        };
        faults.extend(message.map(|message| (named.path.clone(), message)));
    }
    let mut warnings = [rule.warnings(source, &is_outside), rule::placed(source, faults)].concat();
    warnings.sort_by_key(|warning| (warning.line, warning.column));
    Ok(warnings)
}

fn of_step(op: &Reading, action: &StepAction, bindings: &Bindings) -> Result<Vec<Warning>> {
    let missing = |field, noun: &str, name: &str, is_here: bool| {
        Vec::from_iter(
            (!is_here).then(|| (field, format!("there is no {noun} called {name} here"))),
        )
    };
    let mut warnings = match action {
        StepAction::Message { to, .. } | StepAction::Task { to, .. } => {
            let bot = member(op, to)?.filter(|row| row.kind == PrincipalKind::Bot);
            missing("to", "bot", to, bot.is_some())
        }
        StepAction::Http { destination: name, .. } => {
            let is_here = op.tx.first(DestinationRow::called(name))?.is_some();
            missing("destination", "destination", name, is_here)
        }
        StepAction::Run { environment: name, .. } => {
            let is_here = op.tx.first(EnvironmentRow::called(name))?.is_some();
            missing("environment", "environment", name, is_here)
        }
        StepAction::Approval(asked) => Vec::from_iter(of_quorum(op, asked, bindings)?),
        _ => Vec::new(),
    };
    for name in action.outside_tools() {
        let (field, arguments) = match action {
            StepAction::Tool { arguments, .. } => ("tool", Some(arguments)),
            _ => ("tools", None),
        };
        let Some(tool) = op.tx.offered_tool(name)? else {
            warnings.push((field, format!("no connector here has a tool called {name}")));
            continue;
        };
        if op.tx.require::<ConnectorRow>(tool.connector_id)?.credential
            == ConnectorCredential::Personal
        {
            warnings.push((
                field,
                format!("{name} uses each person's own account, and a rule has none"),
            ));
        } else if tool.policy == ToolPolicy::Deny {
            warnings.push((field, format!("an admin has set {name} to deny")));
        }
        warnings.extend(arguments.into_iter().flat_map(|given| of_arguments(&tool, given)));
    }
    Ok(warnings)
}

fn of_arguments(tool: &ConnectorToolRow, given: &Map<String, Value>) -> Vec<Warning> {
    let (schema, name) = (Value::from(tool.definition.input_schema.clone()), &tool.full_name);
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let lacking = required.filter(|field| !given.contains_key(*field));
    let is_unknown = |field: &&String| {
        schema["additionalProperties"] == false && schema["properties"].get(field).is_none()
    };
    let unknown = given.keys().filter(is_unknown).map(|field| format!("{name} takes no {field}"));
    let messages =
        lacking.map(|field| format!("{name} needs {field} in `arguments`")).chain(unknown);
    messages.map(|message| ("tool", message)).collect()
}

fn of_quorum(op: &Reading, asked: &ApprovalStep, bindings: &Bindings) -> Result<Option<Warning>> {
    let mut named = Vec::new();
    for name in &asked.approvers {
        match (bindings.get(NameKind::Group, name), member(op, name)?) {
            (Some(ResourceId::Principal(id)), _) | (_, Some(PrincipalRow { id, .. })) => {
                named.push(id)
            }
            // That has a warning of its own.
            _ => return Ok(None),
        }
    }
    let (people, quorum) = (membership::expanded(op.tx, named)?.len(), asked.quorum.unwrap_or(1));
    let is_short = asked.role.is_none() && !asked.approvers.is_empty() && people < quorum;
    Ok(is_short.then(|| {
        ("approvers", format!("{quorum} must approve, and `approvers` has only {people}"))
    }))
}
