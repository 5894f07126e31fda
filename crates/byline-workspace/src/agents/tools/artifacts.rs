//! The tools that read and change artifacts. A change becomes a proposal where policy says so.

use byline_access::{Action, ReadAction};
use byline_core::window::json_size;
use byline_store::tables::{ArtifactRow, PrincipalRow, ProposalRow};
use byline_types::api::{
    ArtifactInfo, ArtifactQuery, Format, NewArtifact, NewEdit, NewProposal, Order, Paging,
    Proposal, ProposalStatus, Replacement, Version,
};
use byline_types::id::{ArtifactId, ProposalId, ThreadId};
use byline_types::limits;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::agents::room::Room;
use crate::documents::{artifacts, kinds, proposals, revisions};
use crate::kernel::{Error, Reading, Result, Writing};

/// Some servers refuse a field that has no type. A hosted bot's model is told only of the first.
const ANY_TYPE: [&str; 6] = ["string", "object", "array", "number", "boolean", "null"];
const OPEN_PROPOSALS: usize = 20;
const RECENT_REJECTIONS: usize = 5;

/// Lists documents and other artifacts.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct List {
    kind: Option<String>,
    /// A `next`, for more.
    after: Option<String>,
}

pub(super) fn list(op: &Reading, List { kind, after }: List, room: Room) -> Result<Value> {
    let query = ArtifactQuery { kind, after, ..ArtifactQuery::default() };
    let brief = |info: ArtifactInfo| {
        let ArtifactInfo { id, kind, name, version, .. } = info;
        json!({"id": id, "kind": kind, "name": name, "version": version})
    };
    room.page(limits::PAGE_DEFAULT, |limit| {
        let query = ArtifactQuery { limit: Some(limit), ..query.clone() };
        Ok(json!(artifacts::list(op, (), query)?.map(brief)))
    })
}

/// Reads an artifact, with its open proposals and recent rejections. Look at those before you
/// propose a change.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Read {
    artifact_id: ArtifactId,
    /// A `nextOffset`, for more.
    offset: Option<usize>,
}

pub(super) fn read(op: &Reading, Read { artifact_id, offset }: Read, room: Room) -> Result<Value> {
    let row = artifacts::readable(op, artifact_id)?;
    let lists = [
        ("openProposals", ProposalStatus::Pending, OPEN_PROPOSALS),
        ("recentRejections", ProposalStatus::Rejected, RECENT_REJECTIONS),
    ];
    let mut result = json!({"archived": row.archived});
    for (name, status, most) in lists {
        let mut newest = proposals_of(op, artifact_id, status, most)?;
        // They leave three quarters of the room to the content.
        while newest.iter().map(json_size).sum::<usize>() > room.size / 8 {
            newest.pop();
            result["hasMoreProposals"] = true.into();
        }
        result[name] = newest.into();
    }
    with_content(op, result, &row, offset.unwrap_or(0), room)
}

/// Adds an artifact's name, version and content to an object. The caller may read it.
pub(crate) fn with_content(
    op: &Reading,
    mut result: Value,
    row: &ArtifactRow,
    offset: usize,
    room: Room,
) -> Result<Value> {
    const FIELD_NAMES: usize = 60;
    let head = revisions::find(op.tx, row.id, None)?;
    (result["id"], result["kind"]) = (json!(row.id), json!(row.kind));
    (result["name"], result["version"]) = (json!(row.name), json!(head.version));
    let (text, room) =
        (revisions::text(op.tx, &head)?, room.less(json_size(&result) + FIELD_NAMES));
    if offset == 0 && room.part(&text, 0).1.is_none() {
        result["content"] = kinds::format_of(&row.kind).to_value(text)?;
    } else {
        // Under another name, so that a part is not sent back as the whole.
        let text = op.mask_for_reading()?.apply(&text);
        let (part, next) = room.part(&text, offset);
        (result["nextOffset"], result["contentPart"]) = (next.into(), part.into());
    }
    Ok(result)
}

fn proposals_of(
    op: &Reading,
    artifact: ArtifactId,
    status: ProposalStatus,
    most: usize,
) -> Result<Vec<Value>> {
    let summary = |row: ProposalRow| {
        if !op.may(ReadAction::ReadArtifacts, row.id)? {
            return Ok(None);
        }
        let author = op.tx.require::<PrincipalRow>(row.author_id)?.name;
        let Proposal { id, base_version, rationale, reason, .. } = proposals::show(op, row)?;
        Ok(Some(json!({
            "id": id, "author": author, "baseVersion": base_version.unwrap_or(0),
            "rationale": rationale, "reason": reason,
        })))
    };
    let matching = ProposalRow::matching(Some(status), Some(artifact));
    let newest = Paging { after: None, limit: Some(most) };
    Ok(op.page_from(matching, Order::Newest, &newest, summary)?.items)
}

/// Creates an artifact. Where policy says so, this makes a proposal that a person must accept.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Create {
    /// `doc` for Markdown, `data` for JSON, or a kind that this workspace defines.
    kind: String,
    name: String,
    /// A string for a doc, and JSON for the others.
    #[schemars(extend("type" = ANY_TYPE))]
    content: Value,
    /// Why, for whoever reviews it.
    rationale: Option<String>,
    /// The thread to show it in.
    thread_id: Option<ThreadId>,
}

pub(super) fn create(
    op: &Writing,
    Create { kind, name, content, rationale, thread_id }: Create,
) -> Result<Value> {
    let content = unwrap_json(&kind, content)?;
    let new = NewArtifact {
        kind: kind.clone(),
        name: name.clone(),
        content: content.clone(),
        thread_id,
        ..NewArtifact::default()
    };
    let proposal = NewProposal {
        kind: Some(kind),
        name: Some(name),
        content: Some(content),
        rationale,
        thread_id,
        ..NewProposal::default()
    };
    or_propose(op, artifacts::create(op, (), new), proposal)
}

/// Edits an artifact: give edits, or the whole new content. Others' later edits are kept. Where
/// policy says so, this makes a proposal that a person must accept.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Edit {
    artifact_id: ArtifactId,
    /// The version that you read.
    base_version: Version,
    /// Replacements, made in order. Each `old` must occur exactly once.
    edits: Option<Vec<Replacement>>,
    /// The whole new content, in place of edits.
    #[schemars(extend("type" = ANY_TYPE))]
    content: Option<Value>,
    /// Why, for whoever reviews it.
    rationale: Option<String>,
    /// A pending proposal of yours that this replaces.
    supersedes: Option<ProposalId>,
    /// The thread to show it in.
    thread_id: Option<ThreadId>,
}

pub(super) fn edit(op: &Writing, edit: Edit) -> Result<Value> {
    let Edit { artifact_id, base_version, edits, content, rationale, supersedes, thread_id } = edit;
    let kind = artifacts::readable(op, artifact_id)?.kind;
    let content = content.map(|content| unwrap_json(&kind, content)).transpose()?;
    let direct = NewEdit {
        base_version,
        thread_id,
        content: content.clone(),
        edits: edits.clone(),
        ..NewEdit::default()
    };
    let (artifact, base_version) = (Some(artifact_id), Some(base_version));
    let proposal = NewProposal {
        artifact_id: artifact,
        base_version,
        content,
        edits,
        rationale,
        supersedes,
        thread_id,
        ..NewProposal::default()
    };
    or_propose(op, artifacts::edit(op, artifact_id, direct), proposal)
}

/// Models often send an object or an array as a string of JSON.
fn unwrap_json(kind: &str, content: Value) -> Result<Value> {
    let text = content.as_str().filter(|_| kinds::format_of(kind) == Format::Json);
    let is_json = |text: &&str| {
        text.trim_start().starts_with(['{', '['])
            && serde_json::from_str::<IgnoredAny>(text).is_ok()
    };
    let inner = text.filter(is_json).map(|text| Format::Json.parse(text.into()));
    Ok(inner.transpose()?.unwrap_or(content))
}

/// An operation authorizes before it writes, so a refused one has left nothing behind.
pub(crate) fn or_propose(
    op: &Writing,
    direct: Result<ArtifactInfo>,
    proposal: NewProposal,
) -> Result<Value> {
    match direct {
        Ok(info) => {
            Ok(json!({"outcome": "applied", "artifactId": info.id, "version": info.version}))
        }
        Err(Error::Refused(refusal))
            if matches!(refusal.action, Action::CreateArtifact | Action::EditArtifact) =>
        {
            let proposal = proposals::create(op, (), proposal)?;
            Ok(proposed(&proposal, "Nothing changes until a person accepts it."))
        }
        Err(error) => Err(error),
    }
}

/// The result of a call that made a proposal.
pub(super) fn proposed(proposal: &Proposal, note: &str) -> Value {
    let mut result = json!({"outcome": "proposed", "proposalId": proposal.id, "note": note});
    if proposal.held {
        result["held"] =
            "Only this thread sees it, until a person here releases or accepts it.".into();
    }
    result
}
