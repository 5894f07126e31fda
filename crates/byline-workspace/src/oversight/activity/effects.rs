//! The calls that a turn has made and the changes that have come of it, as its thread tells them.

use std::collections::BTreeMap;

use byline_access::ReadAction;
use byline_store::tables::{ArtifactRow, OutsideCallRow, ProposalRow, TurnRow};
use byline_store::{Scan, StoredEntry};
use byline_types::api::{ActivityCall, ActivityChange, CallOutcome, Tool};
use byline_types::entry::{Entry, EntryKind, Fact, ViaKind};
use byline_types::id::EntryId;

use crate::documents::artifacts;
use crate::kernel::{Reading, Result};

pub(super) struct Effects {
    pub calls: Vec<ActivityCall>,
    /// Those that the caller may see.
    pub changes: Vec<ActivityChange>,
    /// The last that it wrote itself.
    pub last_entry: Option<EntryId>,
}

pub(super) fn of_turn(op: &Reading, turn: &TurnRow) -> Result<Effects> {
    use EntryKind::*;
    let (id, mut calls, mut changes) = (turn.id.to_string(), BTreeMap::new(), Vec::new());
    let since =
        Scan { thread: Some(turn.thread_id), after: Some(turn.entry_id.seq()), ..Scan::default() };
    // A call's own entry goes with a message that it repeats, and then only its result tells of it.
    let (mut last_entry, mut started_by_an_erased_call) = (None, false);
    for stored in op.tx.entries(since) {
        let stored = stored?;
        if !stored.json.contains(&id) {
            continue;
        }
        let Entry { envelope, payload } = stored.parse()?;
        let is_own = envelope.stamp.via.kind == ViaKind::Runtime && envelope.stamp.via.id == id;
        if is_own && stored.about.is_none() {
            last_entry = Some(envelope.id);
        }
        let number = payload.fields.get("call").and_then(serde_json::Value::as_i64).unwrap_or(0);
        match payload.entry_kind() {
            DispatchCompleted | DispatchSkipped | DispatchFailed | DispatchStopped
                if payload.str("turnId") == Some(&id) =>
            {
                break;
            }
            _ if !is_own => {}
            kind @ (ToolCall | ToolResult) => {
                let call = calls.entry(number).or_insert_with(|| ActivityCall {
                    tool: payload.str("tool").unwrap_or_default().into(),
                    entry_id: envelope.id,
                    outcome: None,
                    irreversible: false,
                });
                let is_ok = payload.fields.get("ok").is_some_and(|ok| ok == true);
                let outcome = if is_ok { CallOutcome::Done } else { CallOutcome::Failed };
                call.outcome = (kind == ToolResult).then_some(outcome);
                if kind == ToolResult && call.tool.parse().is_ok_and(Tool::uses_a_sandbox) {
                    call.irreversible |= std::mem::take(&mut started_by_an_erased_call);
                }
            }
            // Calls are made in order, so the run is that of the first that has no result yet.
            ChildStarted => {
                let open = calls.values_mut().find(|call| call.outcome.is_none());
                let is_sandbox =
                    |call: &&mut ActivityCall| call.tool.parse().is_ok_and(Tool::uses_a_sandbox);
                match open.filter(is_sandbox) {
                    Some(call) => call.irreversible = true,
                    None => started_by_an_erased_call = true,
                }
            }
            _ => changes.extend(change(op, &stored)?),
        }
    }
    for sent in op.tx.all(OutsideCallRow::of(turn.id))? {
        let call = ActivityCall {
            entry_id: calls.get(&sent.number).map_or(turn.entry_id, |call| call.entry_id),
            irreversible: sent.outcome != Some(CallOutcome::Failed),
            tool: sent.tool,
            outcome: sent.outcome,
        };
        calls.insert(sent.number, call);
    }
    Ok(Effects { calls: calls.into_values().collect(), changes, last_entry })
}

/// The revision or the proposal that an entry tells of, if the caller may see it.
pub(super) fn change(op: &Reading, stored: &StoredEntry) -> Result<Option<ActivityChange>> {
    let (proposal, made) = match stored.payload()?.as_fact() {
        Some(Fact::ArtifactCreated { artifact_id, .. }) => (None, Some((artifact_id, 1))),
        Some(Fact::ArtifactEdited { artifact_id, version, .. }) => {
            (None, Some((artifact_id, version)))
        }
        Some(Fact::ProposalOpened { proposal_id, .. }) => {
            let row: ProposalRow = op.tx.require(proposal_id)?;
            let made = row.artifact_id.zip(row.version);
            (Some(row), made)
        }
        _ => return Ok(None),
    };
    let artifact_id = made.map(|(id, _)| id).or(proposal.as_ref().and_then(|row| row.artifact_id));
    let may_read = match (&proposal, artifact_id) {
        (Some(row), _) if !op.may(ReadAction::ReadArtifacts, row.id)? => false,
        (_, Some(id)) => op.may(ReadAction::ReadArtifacts, id)?,
        (_, None) => true,
    };
    if !may_read {
        return Ok(None);
    }
    let artifact = artifact_id.map(|id| op.tx.require::<ArtifactRow>(id)).transpose()?;
    let undone = match made {
        Some((_, 1)) => artifact.as_ref().is_some_and(|row| row.archived),
        Some((id, version)) => artifacts::reverted(op, id, version)?.contains(&version),
        None => false,
    };
    let name = artifact.map(|row| row.name).or(proposal.as_ref().map(|row| row.name.clone()));
    Ok(Some(ActivityChange {
        entry_id: stored.id()?,
        artifact_id,
        name: name.unwrap_or_default(),
        version: made.map(|(_, version)| version),
        proposal_id: proposal.as_ref().map(|row| row.id),
        proposal_status: proposal.map(|row| row.status),
        undone,
    }))
}
