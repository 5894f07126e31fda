//! Full-text search. The gate filters what the index finds.

use std::time::Duration;

use byline_access::{AskedIn, ReadAction};
use byline_core::search::{self, INDEXED_TERMS, Term};
use byline_store::tables::{ArtifactRow, GrantRow};
use byline_types::api::{Hit, HitKind, Page, Paging, SearchQuery};
use byline_types::entry::Entry;
use byline_types::id::ResourceId;

use crate::documents::indexing::{message, renewed, words_of};
use crate::documents::matches::{Matches, Period, Place};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::positions::INDEXER;
use crate::kernel::{Caller, Reading, Result, Workspaces};

/// How long a search waits for the index to take in what was written just before it.
const CATCHING_UP: Duration = Duration::from_secs(2);

/// Gives the index a moment to catch up, so that a caller finds what they have just written.
pub async fn await_index(workspaces: &Workspaces, caller: &Caller) -> Result<()> {
    let head = workspaces.read(caller, |op| Ok(op.tx.head())).await?;
    workspaces.positions().wait_for((INDEXER, caller.workspace), head, CATCHING_UP).await;
    Ok(())
}

/// The private things that the caller may be able to read. The gate has the last word.
fn granted(op: &Reading) -> Result<Option<Vec<ResourceId>>> {
    if op.subject.asked_in() == Some(AskedIn::Open) {
        return Ok(Some(Vec::new()));
    }
    let held = |id| op.tx.picked(GrantRow::held_by(id), |grant| Some(grant.resource_id));
    Ok(op.grantee().map(held).transpose()?)
}

pub fn find(op: &Reading, (): (), query: SearchQuery) -> Result<Page<Hit>> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    let paging = Paging { after: query.after, limit: query.limit };
    let (size, terms) = (paging.size()?, search::terms(&query.q));
    let period = Period { since: query.since, until: query.until };
    let mut shown: Place = paging.cursor()?.unwrap_or_default();
    let (indexed, granted) = (&terms[..terms.len().min(INDEXED_TERMS)], || granted(op));
    let mut matches = Matches::new(op.tx, indexed, (period, shown), size + 1, &granted)?;
    let mut items = Vec::new();
    while let Some(entry) = matches.next()? {
        let is_in_time = period.holds(entry.written_at());
        let Some(hit) = is_in_time.then(|| hit(op, &entry, &terms)).transpose()?.flatten() else {
            continue;
        };
        if items.len() == size {
            return Ok(Page { items, next: Some(shown.to_string()) });
        }
        items.push(hit);
        shown.pass(&entry);
    }
    Ok(Page::whole(items))
}

/// What an indexed entry stands for, if the caller may read that.
fn hit(op: &Reading, entry: &Entry, terms: &[Term]) -> Result<Option<Hit>> {
    let Some(resource) = renewed(entry).or(message(entry).and(entry.thread_id).map(Into::into))
    else {
        return Ok(None);
    };
    let (kind, thread_id, artifact_id) = match resource {
        ResourceId::Thread(id) if op.may(ReadAction::Open, id)? => (
            if message(entry).is_some() { HitKind::Message } else { HitKind::Thread },
            Some(id),
            None,
        ),
        ResourceId::Artifact(id)
            if op.may(ReadAction::ReadArtifacts, id)?
                && !op.tx.require::<ArtifactRow>(id)?.archived =>
        {
            (HitKind::Artifact, None, Some(id))
        }
        _ => return Ok(None),
    };
    let (title, text) = words_of(op.tx, resource)?;
    let (indexed, rest) = terms.split_at(terms.len().min(INDEXED_TERMS));
    if !rest.is_empty()
        && !search::has_all(message(entry).unwrap_or(&format!("{title}\n{text}")), rest)
    {
        return Ok(None);
    }
    Ok(Some(Hit {
        kind,
        title,
        snippet: search::snippet(
            &op.mask_for_reading()?.apply(message(entry).unwrap_or(&text)),
            indexed,
        ),
        thread_id,
        entry_id: message(entry).map(|_| entry.id),
        artifact_id,
        author_id: entry.stamp.author_id,
        ts: entry.written_at(),
    }))
}
