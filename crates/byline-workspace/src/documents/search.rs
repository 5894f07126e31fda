//! Full-text search. The gate filters what the index finds.

use std::time::Duration;

use byline_access::{AskedIn, ReadAction};
use byline_core::search::{self, Facet, Query, Term};
use byline_store::tables::{ArtifactRow, PrincipalRow, ThreadRow};
use byline_types::Timestamp;
use byline_types::api::{Hit, HitKind, Page, Paging, SearchQuery, TextStyle};
use byline_types::entry::Entry;
use byline_types::id::{PrincipalId, ResourceId, ThreadId};
use byline_types::invalid::Quoted;

use crate::conversation::messages;
use crate::documents::indexing::{message, renewed, words_in, words_of};
use crate::documents::matches::{Matches, Period, Place};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::positions::INDEXER;
use crate::kernel::{Caller, Error, Reading, Result, Workspaces};
use crate::people::grants;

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
    op.grantee().map(|id| grants::opened_to(op, id)).transpose()
}

/// What the index is asked for, and what its hits are then held against.
fn understand(op: &Reading, asked: &SearchQuery) -> Result<(Query, Vec<Term>, Period)> {
    let query = Query::parse(&asked.q)?;
    let author = query.from.as_deref().map(|name| author_named(op, name)).transpose()?;
    let thread = query.within.as_deref().map(|title| thread_titled(op, title)).transpose()?;
    asked.thread_id.map(|id| op.authorize(ReadAction::Open, id)).transpose()?;
    let by = [author, asked.author_id].into_iter().flatten().map(Facet::By);
    let within = [thread, asked.thread_id].into_iter().flatten().map(Facet::In);
    let terms: Vec<_> =
        query.indexed().into_iter().chain(by.chain(within).map(Term::from)).collect();
    let (from, to) = query.times(asked.time_zone.as_deref())?;
    if terms.is_empty() && from.or(to).is_some() {
        return Err(Error::invalid("a date only narrows a search; add a word, from: or in:"));
    }
    let period =
        Period { since: asked.since.max(from), until: Timestamp::earliest(asked.until, to) };
    Ok((query, terms, period))
}

fn author_named(op: &Reading, name: &str) -> Result<PrincipalId> {
    match op.tx.first(PrincipalRow::named(name))? {
        Some(row) => Ok(row.id),
        None if name == "me" => Ok(op.principal().id),
        None => Err(Error::invalid(format!("from: nobody here is called {}", Quoted(name)))),
    }
}

/// With or without its `#`. Of several, it is the oldest that the caller may read.
fn thread_titled(op: &Reading, title: &str) -> Result<ThreadId> {
    let bare = title.trim_start_matches('#');
    for spelling in [title, bare, &format!("#{bare}")] {
        for row in op.tx.all(ThreadRow::titled(spelling))? {
            if op.may(ReadAction::Open, row.id)? {
                return Ok(row.id);
            }
        }
    }
    Err(Error::invalid(format!("in: no channel that you can read is called {}", Quoted(title))))
}

pub fn find(op: &Reading, (): (), asked: SearchQuery) -> Result<Page<Hit>> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    let (query, terms, period) = understand(op, &asked)?;
    let paging = Paging { after: asked.after, limit: asked.limit };
    let mut shown: Place = paging.cursor()?.unwrap_or_default();
    let (size, granted) = (paging.size()?, || granted(op));
    let mut matches = Matches::new(op.tx, &terms, (period, shown), size + 1, &granted)?;
    let mut items = Vec::new();
    while let Some(entry) = matches.next()? {
        let is_in_time = period.holds(entry.written_at());
        let Some(hit) = is_in_time.then(|| hit(op, &entry, &query)).transpose()?.flatten() else {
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
fn hit(op: &Reading, entry: &Entry, query: &Query) -> Result<Option<Hit>> {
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
    let (title, mut text) = words_of(op.tx, resource)?;
    let is_match = match kind {
        HitKind::Message => {
            text = words_in(op.tx, &messages::standing(op.tx, entry.clone())?.entry.payload)?;
            query.accepts(&text)
        }
        _ => query.accepts(&format!("{title}\n{text}")),
    };
    if !is_match {
        return Ok(None);
    }
    let style = match artifact_id.map(|id| op.tx.require::<ArtifactRow>(id)).transpose()? {
        Some(artifact) => (artifact.kind == "doc").then_some(TextStyle::Document),
        None => Some(TextStyle::Chat),
    };
    Ok(Some(Hit {
        kind,
        title,
        snippet: search::snippet(&op.mask_for_reading()?.apply(&text), style, query),
        thread_id,
        entry_id: message(entry).map(|_| entry.id),
        artifact_id,
        author_id: entry.stamp.author_id,
        ts: entry.written_at(),
    }))
}
