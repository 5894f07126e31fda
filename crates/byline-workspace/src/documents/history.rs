//! Comparing versions: revisions, diffs, blame and merges.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use byline_core::artifact::{self, Blame, Merged};
use byline_store::tables::RevisionRow;
use byline_types::api::{
    Choice, Diff, DiffQuery, Merge, MergeRequest, Order, Page, Paging, Revision, Version,
    VersionQuery,
};
use byline_types::id::ArtifactId;
use serde::{Serialize, Serializer};

use crate::documents::artifacts::readable;
use crate::documents::{kinds, proposals, revisions};
use crate::kernel::{Error, Reading, Result};

/// How long the comparisons of one blame may take between them.
const BLAMING: Duration = Duration::from_secs(5);

pub fn list(op: &Reading, id: ArtifactId, paging: Paging) -> Result<Page<Revision>> {
    readable(op, id)?;
    let size = paging.size()?;
    let mut rows = op.tx.select(
        RevisionRow::of(id, paging.cursor()?.unwrap_or(0)),
        Order::Oldest,
        size + 1,
    )?;
    let next = (rows.len() > size).then(|| rows[size - 1].version.to_string());
    rows.truncate(size);
    Ok(Page { items: rows.iter().map(show).collect(), next })
}

pub fn diff(op: &Reading, id: ArtifactId, query: DiffQuery) -> Result<Diff> {
    readable(op, id)?;
    revisions::diff(op.tx, id, query)
}

/// Who a line goes to.
#[derive(Clone, Copy, PartialEq)]
enum Credit {
    Author(Version),
    Accepter(Version),
}

/// Written as a `BlameSpan` is, without a string for each of what may be millions of lines.
#[derive(Serialize)]
pub struct Span {
    line: usize,
    #[serde(serialize_with = "as_lines")]
    lines: String,
    #[serde(flatten)]
    revision: Revision,
}

fn as_lines<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(text.lines())
}

pub fn blame(op: &Reading, id: ArtifactId, query: VersionQuery) -> Result<Page<Span>> {
    readable(op, id)?;
    let last = revisions::find(op.tx, id, query.version)?;
    let (mut blame, mut shown) = (Blame::new(Instant::now() + BLAMING), HashMap::new());
    revisions::each_delta(op.tx, &last, |revision, delta| {
        let version = revision.version;
        blame.advance(&delta, Credit::Author(version)).ok_or_else(revisions::damaged)?;
        if let Some(proposal) = revision.proposal_id.filter(|_| revision.amended) {
            let (base, proposed) = proposals::texts(op.tx, &op.tx.require(proposal)?)?;
            blame.amend([&base, &proposed], Credit::Author(version), Credit::Accepter(version));
        }
        shown.insert(version, show(revision));
        Ok(())
    })?;

    let (mut spans, mut line) = (Vec::<Span>::new(), 1);
    for (lines, credit) in blame.stretches() {
        let (Credit::Author(version) | Credit::Accepter(version)) = credit;
        let mut revision = shown[&version].clone();
        if let (Credit::Accepter(_), Some(accepter)) = (credit, revision.accepted_by) {
            (revision.author_id, revision.acting_for) = (accepter, None);
        }
        match spans.last_mut() {
            Some(span) if span.revision == revision => span.lines.push_str(lines),
            _ => spans.push(Span { line, lines: lines.into(), revision }),
        }
        line += lines.lines().count();
    }
    Ok(Page::whole(spans))
}

/// Merges as saving would, and settles the conflicts as the caller chooses.
pub fn merge(op: &Reading, id: ArtifactId, request: MergeRequest) -> Result<Merge> {
    let format = kinds::format_of(&readable(op, id)?.kind);
    let MergeRequest { base_version, content, current_version, choices } = request;
    let head = revisions::find(op.tx, id, current_version)?;
    let (base, current) =
        (revisions::base(op.tx, id, base_version)?, revisions::text(op.tx, &head)?);
    let sides = [&*base.text, &current, &format.to_text(content)?];
    let Merged { text, conflicts } =
        artifact::merge(format, sides, &choices, revisions::deadline());

    if !choices.is_empty() && (current_version.is_none() || choices.len() != conflicts.len()) {
        return Err(Error::invalid(format!(
            "give currentVersion, and a choice for each of its {} conflict(s)",
            conflicts.len()
        )));
    }
    let mut settled = conflicts.iter().zip(choices);
    if settled.any(|(conflict, choice)| choice == Choice::Both && conflict.holds_one) {
        return Err(Error::invalid("a JSON field holds one value, so both cannot be kept there"));
    }
    Ok(Merge { current_version: head.version, content: format.to_value(text)?, conflicts })
}

fn show(row: &RevisionRow) -> Revision {
    Revision {
        version: row.version,
        ts: row.ts,
        author_id: row.author_id,
        acting_for: row.acting_for,
        accepted_by: row.accepted_by,
        proposal_id: row.proposal_id,
        amended: row.amended,
        restored_from: row.restored_from,
        reverts: row.reverts.clone(),
        redacted: row.redacted,
    }
}
