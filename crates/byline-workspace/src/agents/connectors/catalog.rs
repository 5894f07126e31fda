//! A connector's tools: what its server lists, and what admins have said of each.
//!
//! A policy is for the definition that an admin saw. So `allow` ends when the server changes that,
//! and nothing that a server does ends `deny`.

use std::collections::BTreeMap;
use std::sync::Arc;

use byline_access::{Cascade, WriteAction, WritePermit};
use byline_core::artifact::unified_diff;
use byline_core::connector::{self, ToolDefinition};
use byline_store::tables::{CallRow, ConnectorRow, ConnectorToolRow};
use byline_types::Invalid;
use byline_types::api::{ConnectorCredential, ConnectorTool, ToolChange, ToolPolicy};
use byline_types::entry::Fact;
use byline_types::id::ConnectorId;
use byline_types::invalid::Quoted;
use serde_json::json;

use crate::documents::revisions;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Caller, Error, Reading, Result, Workspaces, Writing, waiting};

pub const MOST_TOOLS: usize = 500;
const MOST_BYTES: usize = 2 * 1024 * 1024;
const LONGEST_TOOL_NAME: usize = 128;
/// A prompt's opening is stored with the schemas inside it, and has to read back.
const DEEPEST_SCHEMA: usize = 48;

/// The tools that a server has listed, by their full names.
#[derive(Clone, Default)]
pub struct Listing(Arc<BTreeMap<String, ListedTool>>);

struct ListedTool {
    name: String,
    definition: ToolDefinition,
    digest: String,
}

impl Listing {
    /// The error finishes "its server…".
    pub fn new(connector: &str, tools: Vec<(String, ToolDefinition)>) -> Result<Self, String> {
        let (mut listed, mut bytes) = (BTreeMap::new(), 0);
        for (name, definition) in tools {
            if !(1..=LONGEST_TOOL_NAME).contains(&name.len()) || name.contains(char::is_control) {
                return Err(format!("lists a tool with an unusable name, {}", Quoted(&name)));
            }
            let written = json!(definition);
            if depth(&written) > DEEPEST_SCHEMA {
                return Err(format!(
                    "nests a schema over {DEEPEST_SCHEMA} deep, in {}",
                    Quoted(&name)
                ));
            }
            bytes += written.to_string().len();
            if listed.len() == MOST_TOOLS || bytes > MOST_BYTES {
                return Err(format!(
                    "lists more than {MOST_TOOLS} tools, or more than 2 MiB of them"
                ));
            }
            let (full_name, digest) = (connector::full_name(connector, &name), definition.digest());
            if let Some(first) = listed.insert(full_name, ListedTool { name, definition, digest }) {
                return Err(format!("lists the tool {} twice", Quoted(&first.name)));
            }
        }
        Ok(Self(listed.into()))
    }

    pub fn has(&self, full_name: &str) -> bool {
        self.0.contains_key(full_name)
    }

    fn differs_from(&self, row: &ConnectorToolRow) -> bool {
        let listed = self.0.get(&row.full_name);
        listed.is_some_and(|tool| (&tool.name, &tool.digest) != (&row.name, &row.digest))
    }
}

fn depth(value: &serde_json::Value) -> usize {
    let items = value.as_array().into_iter().flatten();
    let within = items.chain(value.as_object().into_iter().flat_map(|fields| fields.values()));
    within.map(|inner| depth(inner) + 1).max().unwrap_or(0)
}

pub(crate) fn offered(op: &Reading, connector: ConnectorId) -> Result<Vec<ConnectorToolRow>> {
    Ok(op.tx.picked(ConnectorToolRow::of(connector), |row| row.is_offered.then_some(row))?)
}

/// Makes the stored tools those of a listing.
pub(super) fn replace(
    op: &Writing,
    permit: &WritePermit,
    connector: &ConnectorRow,
    listing: &Listing,
) -> Result<()> {
    let stored = op.tx.all(ConnectorToolRow::of(connector.id))?.into_iter();
    let mut stored: BTreeMap<_, _> = stored.map(|row| (row.full_name.clone(), row)).collect();
    let (is_first, mask) = (stored.is_empty(), op.work_mask(op.principal().id)?);
    let (mut added, mut changed, mut removed) = (Vec::new(), Vec::new(), Vec::new());

    for (full_name, ListedTool { name, definition, digest }) in listing.0.iter() {
        let old = stored.remove(full_name);
        if old.as_ref().is_some_and(|old| old.is_offered && !listing.differs_from(old)) {
            continue;
        }
        let mut definition = json!(definition);
        mask.apply_to_json(&mut definition);
        let mut row = ConnectorToolRow {
            full_name: full_name.clone(),
            connector_id: connector.id,
            name: name.clone(),
            definition: serde_json::from_value(definition)?,
            digest: digest.clone(),
            policy: old.as_ref().map_or(ToolPolicy::Ask, |old| after_a_change(old.policy)),
            change: (!is_first).then_some(ToolChange::New),
            reviewed: None,
            is_offered: true,
        };
        match old.filter(|old| old.is_offered) {
            None => added.push(name.clone()),
            Some(old) => {
                if old.change != Some(ToolChange::New) {
                    row.change = Some(ToolChange::Changed);
                    row.reviewed = old.reviewed.or(Some(old.definition));
                }
                changed.push(name.clone());
            }
        }
        end_always(op, permit, &row)?;
        op.with(permit).put(&row)?;
    }
    for row in stored.into_values().filter(|row| row.is_offered) {
        end_always(op, permit, &row)?;
        removed.push(row.name.clone());
        match row.policy {
            ToolPolicy::Deny => op.with(permit).put(&ConnectorToolRow { is_offered: false, ..row }),
            _ => op.with(permit).delete(&row),
        }?;
    }

    if [&added, &changed, &removed].iter().all(|names| names.is_empty()) {
        return Ok(());
    }
    let fact =
        Fact::ConnectorToolsChanged { name: connector.name.clone(), added, changed, removed };
    op.log(permit, connector.id, fact).map(drop)
}

fn after_a_change(policy: ToolPolicy) -> ToolPolicy {
    if policy == ToolPolicy::Deny { policy } else { ToolPolicy::Ask }
}

fn end_always(op: &Writing, permit: &WritePermit, tool: &ConnectorToolRow) -> Result<()> {
    let calls = op.tx.all(CallRow::always_resting_on(tool.connector_id.into()))?;
    for call in calls.into_iter().filter(|call| call.tool == tool.full_name) {
        waiting::end_always(op, &permit.cascade(Cascade::TermsChanged)?, call)?;
    }
    Ok(())
}

/// Whether a listing that was fetched for a call of `full_name` has nothing for [`note`].
fn is_current(
    op: &Reading,
    (id, full_name): (ConnectorId, &str),
    listing: &Listing,
) -> Result<bool> {
    if op.find::<ConnectorRow>(id)?.credential == ConnectorCredential::Personal {
        return Ok(!listing.differs_from(&op.find(full_name.to_owned())?));
    }
    let stored = offered(op, id)?;
    let is_same =
        |row: &ConnectorToolRow| listing.has(&row.full_name) && !listing.differs_from(row);
    Ok(stored.len() == listing.0.len() && stored.iter().all(is_same))
}

/// Takes in the tools that a server lists just before a call, so that a changed one is not called unasked.
pub async fn take_in(
    workspaces: &Workspaces,
    system: &Caller,
    (id, full_name): (ConnectorId, &str),
    listing: &Listing,
) -> Result<()> {
    let seen = Arc::new((full_name.to_owned(), listing.clone()));
    let noting = async {
        let read = Arc::clone(&seen);
        if workspaces.read(system, move |op| is_current(op, (id, &read.0), &read.1)).await? {
            return Ok(());
        }
        workspaces.write(system, move |op| note(op, (id, &seen.0), &seen.1)).await
    };
    match noting.await {
        // It has been removed meanwhile, which the call is about to find.
        Err(Error::NotFound) => Ok(()),
        noted => noted,
    }
}

/// Takes in such a listing. What was fetched with a person's token may be about them, so none of
/// that is stored where others read it. `op` is the system's.
fn note(op: &Writing, (id, full_name): (ConnectorId, &str), listing: &Listing) -> Result<()> {
    let permit = op.authorize(WriteAction::TendConnectors, WORKSPACE)?;
    let connector: ConnectorRow = op.find(id)?;
    if connector.credential != ConnectorCredential::Personal {
        return replace(op, &permit, &connector, listing);
    }
    let row: ConnectorToolRow = op.find(full_name.to_owned())?;
    end_always(op, &permit, &row)?;
    if row.change == Some(ToolChange::Differs) {
        return Ok(());
    }
    let (name, changed) = (connector.name, vec![row.name.clone()]);
    let (policy, change) = (after_a_change(row.policy), Some(ToolChange::Differs));
    op.with(&permit).put(&ConnectorToolRow { policy, change, ..row })?;
    let fact =
        Fact::ConnectorToolsChanged { name, added: Vec::new(), changed, removed: Vec::new() };
    op.log(&permit, id, fact).map(drop)
}

/// `digests` are those that the admin saw.
pub(super) fn set_policies(
    op: &Writing,
    permit: &WritePermit,
    connector: &ConnectorRow,
    policies: &BTreeMap<String, ToolPolicy>,
    digests: &BTreeMap<String, String>,
) -> Result<()> {
    for (name, &policy) in policies {
        let full_name = connector::full_name(&connector.name, name);
        let row = op.tx.offered_tool(&full_name)?.ok_or_else(|| {
            let message = format!(
                "{0} has no tool {1}; `byline connector tools {0}` lists them",
                connector.name,
                Quoted(name)
            );
            Invalid::new("unknown_tool", message)
        })?;
        if policy == ToolPolicy::Unknown {
            return Err(Error::invalid(format!("the policy of {name} must be allow, ask or deny")));
        }
        if digests.get(name).is_some_and(|seen| *seen != row.digest) {
            let message = format!("its server has changed {name} since you read it; look again");
            return Err(Error::conflict("tool_changed", message));
        }
        if policy == ToolPolicy::Deny {
            end_always(op, permit, &row)?;
        }
        op.with(permit).put(&ConnectorToolRow { policy, change: None, reviewed: None, ..row })?;
    }
    Ok(())
}

pub(super) fn show(row: ConnectorToolRow, in_full: bool) -> ConnectorTool {
    let diff = row.reviewed.filter(|_| in_full).map(|old| {
        let (old, new) = (old.in_lines(), row.definition.in_lines());
        unified_diff(("before", &old), ("now", &new), revisions::deadline())
    });
    ConnectorTool {
        name: row.name,
        full_name: row.full_name,
        policy: row.policy,
        description: row.definition.description,
        input_schema: in_full.then_some(row.definition.input_schema),
        digest: row.digest,
        change: row.change,
        diff,
    }
}
