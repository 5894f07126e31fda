//! Looking back: revisions, diffs and blame.

use std::collections::{BTreeMap, HashSet};

use byline_core::artifact::{Blame, unified_diff};
use byline_store::tables::RevisionRow;
use byline_types::api::{
    BlameSpan, Diff, DiffQuery, Order, Page, Paging, Revision, Version, VersionQuery,
};
use byline_types::id::ArtifactId;

use crate::documents::artifacts::readable;
use crate::documents::{proposals, revisions};
use crate::kernel::{Reading, Result};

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
    let newer = revisions::find(op.tx, id, query.to)?;
    let (from, to) = (query.from.unwrap_or(newer.version - 1), newer.version);
    let old = if from == 0 { String::new() } else { revisions::base(op.tx, id, from)?.text };
    let new = revisions::text(op.tx, &newer)?;
    let diff =
        unified_diff((&format!("v{from}"), &old), (&format!("v{to}"), &new), revisions::deadline());
    Ok(Diff { from, to, diff })
}

pub fn blame(op: &Reading, id: ArtifactId, query: VersionQuery) -> Result<Page<BlameSpan>> {
    readable(op, id)?;
    let last = revisions::find(op.tx, id, query.version)?;
    let text = revisions::text(op.tx, &last)?;
    let mut blame = Blame::default();
    op.tx.each_revisions_pieces(id, last.version, |pieces| blame.advance(pieces))?;

    let mut by_version: BTreeMap<Version, Vec<(usize, &str)>> = BTreeMap::new();
    for ((index, line), number) in blame.lines(&text).into_iter().zip(1..) {
        by_version
            .entry(index as Version + 1)
            .or_default()
            .push((number, line.trim_end_matches(['\r', '\n'])));
    }
    let mut credited = BTreeMap::new();
    for (version, lines) in by_version {
        let revision = show(&revisions::find(op.tx, id, Some(version))?);
        let amendment = revision.proposal_id.zip(revision.accepted_by).filter(|_| revision.amended);
        let proposed =
            amendment.map(|(proposal, _)| proposals::proposed_text(op.tx, proposal)).transpose()?;
        let proposed: HashSet<_> = proposed.iter().flat_map(|text| text.lines()).collect();
        for (number, line) in lines {
            // A line that the proposal did not hold was written by whoever accepted it.
            let authorship = match amendment.filter(|_| !proposed.contains(line)) {
                Some((_, author_id)) => {
                    Revision { author_id, acting_for: None, ..revision.clone() }
                }
                None => revision.clone(),
            };
            credited.insert(number, (line, authorship));
        }
    }

    let mut spans: Vec<BlameSpan> = Vec::new();
    for (number, (line, revision)) in credited {
        match spans.last_mut() {
            Some(span) if span.revision == revision => span.lines.push(line.into()),
            _ => spans.push(BlameSpan { line: number, lines: vec![line.into()], revision }),
        }
    }
    Ok(Page::whole(spans))
}

fn show(row: &RevisionRow) -> Revision {
    let &RevisionRow {
        version, ts, author_id, acting_for, accepted_by, proposal_id, amended, ..
    } = row;
    Revision { version, ts, author_id, acting_for, accepted_by, proposal_id, amended }
}
