//! Full-text search. A worker keeps the index, and the gate filters what it finds.

use std::collections::HashMap;
use std::time::Duration;

use byline_access::{ReadAction, WriteAction, WritePermit};
use byline_core::search::{self, INDEXED_TERMS, Term};
use byline_store::tables::{ArtifactRow, CursorRow, IndexedRow, ThreadRow};
use byline_store::{AccessVersion, Scan, Tx};
use byline_types::Timestamp;
use byline_types::api::{Hit, HitKind, Page, Paging, SearchQuery};
use byline_types::entry::{Entry, EntryKind};
use byline_types::id::{ResourceId, Seq};

use crate::documents::matches::{Matches, Period, Place};
use crate::documents::revisions;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Caller, Reading, Result, Workspaces, Writing};

const WORKER: &str = "search";
/// One step of the indexer, which shares a commit with the workspace's other writes.
pub const SHORT_STEP: usize = 256;
/// A step while nobody else is writing. Larger commits leave the index less to merge.
pub const LONG_STEP: usize = 4_096;
const STEP_BYTES: usize = 2 * 1024 * 1024;
/// How long a search waits for the index to take in what was written just before it.
const CATCHING_UP: Duration = Duration::from_secs(2);

/// The thread or artifact that this entry gives new words to.
fn renewed(entry: &Entry) -> Option<ResourceId> {
    match entry.payload.entry_kind() {
        EntryKind::ThreadChanged => entry.thread_id.map(Into::into),
        EntryKind::ThreadCreated
        | EntryKind::ArtifactCreated
        | EntryKind::ArtifactEdited
        | EntryKind::ArtifactRedacted
        | EntryKind::ArtifactChanged => entry.resource(),
        _ => None,
    }
}

/// A message's text, and nothing for any other entry.
pub(crate) fn message(entry: &Entry) -> Option<&str> {
    entry.payload.text().filter(|_| entry.payload.entry_kind().is_message())
}

/// The title of a thread or an artifact, and its text.
fn words_of(tx: &Tx, resource: ResourceId) -> Result<(String, String)> {
    Ok(match resource {
        ResourceId::Thread(id) => (tx.require::<ThreadRow>(id)?.title, String::new()),
        ResourceId::Artifact(id) => (
            tx.require::<ArtifactRow>(id)?.name,
            revisions::text(tx, &revisions::find(tx, id, None)?)?,
        ),
        _ => Default::default(),
    })
}

/// The words of a range of the log, found on a snapshot so that the writer has only to store them.
pub struct IndexBatch {
    after: Seq,
    pub through: Seq,
    /// A redaction changes this, and the words may then be ones that were erased.
    access: Option<AccessVersion>,
    messages: Vec<(Seq, String)>,
    import_dates: Vec<(Seq, Timestamp)>,
    renewals: HashMap<ResourceId, Seq>,
}

/// Reads up to `entries` past `after`, or else past what the index holds.
pub fn gather(op: &Reading, after: Option<Seq>, entries: usize) -> Result<IndexBatch> {
    op.authorize(ReadAction::FindWork, WORKSPACE)?;
    let after = after.map_or_else(|| op.tx.cursor(WORKER), Ok)?;
    let (mut through, mut bytes) = (after, 0);
    let (mut messages, mut import_dates, mut renewals) = (Vec::new(), Vec::new(), HashMap::new());
    for stored in op.tx.entries(Scan { after: Some(after), ..Scan::default() }).take(entries) {
        let stored = stored?;
        through = stored.seq;
        if stored.kind().is_message() {
            let payload = stored.payload()?;
            messages.extend(payload.text().map(|text| (through, search::vocabulary(text))));
            if payload.is_import() {
                import_dates.extend(stored.parse()?.imported_from().map(|date| (through, date)));
            }
            bytes += stored.json.len();
        } else if stored.kind_name().starts_with("signal.") {
            renewals.extend(renewed(&stored.parse()?).map(|resource| (resource, through)));
        }
        if bytes >= STEP_BYTES {
            break;
        }
    }
    let access = op.tx.access_version();
    Ok(IndexBatch { after, through, access, messages, import_dates, renewals })
}

/// Stores a batch, or a fresh one if it is out of date. Gives its end, and the log's head.
pub fn index(op: &Writing, mut batch: IndexBatch) -> Result<(Seq, Seq)> {
    let permit = op.authorize(WriteAction::IndexSearch, WORKSPACE)?;
    if (batch.after, batch.access) != (op.tx.cursor(WORKER)?, op.tx.access_version()) {
        batch = gather(op, None, SHORT_STEP)?;
    }
    let IndexBatch { after, through, messages, import_dates, renewals, .. } = batch;
    op.with(&permit).index(&messages)?;
    if !import_dates.is_empty() {
        op.with(&permit).index_dates(&import_dates)?;
    }
    for (resource_id, seq) in renewals {
        renew(op, &permit, IndexedRow { resource_id, seq })?;
    }
    if through > after {
        op.with(&permit).put(&CursorRow { worker: WORKER.into(), seq: through })?;
    }
    Ok((through, op.tx.head()))
}

pub(crate) fn start_over(op: &Writing) -> Result<()> {
    let permit = op.authorize(WriteAction::IndexSearch, WORKSPACE)?;
    op.with(&permit).clear_index()?;
    op.with(&permit).delete_all(byline_store::Query::<IndexedRow>::every())?;
    Ok(op.with(&permit).put(&CursorRow { worker: WORKER.into(), seq: 0 })?)
}

fn renew(op: &Writing, permit: &WritePermit, row: IndexedRow) -> Result<()> {
    let writer = op.with(permit);
    if let Some(old) = op.tx.get::<IndexedRow>(row.resource_id)? {
        writer.unindex(old.seq)?;
    }
    let (title, text) = words_of(op.tx, row.resource_id)?;
    writer.index(&[(row.seq, search::vocabulary(&format!("{title}\n{text}")))])?;
    Ok(writer.put(&row)?)
}

/// Gives the index a moment to catch up, so that a caller finds what they have just written.
pub async fn await_index(workspaces: &Workspaces, caller: &Caller) -> Result<()> {
    let head = workspaces.read(caller, |op| Ok(op.tx.head())).await?;
    let waiting = async {
        while workspaces.read(caller, |op| Ok(op.tx.cursor(WORKER)?)).await? < head {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        Ok(())
    };
    tokio::time::timeout(CATCHING_UP, waiting).await.unwrap_or(Ok(()))
}

pub fn find(op: &Reading, (): (), query: SearchQuery) -> Result<Page<Hit>> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    let paging = Paging { after: query.after, limit: query.limit };
    let (size, terms) = (paging.size()?, search::terms(&query.q));
    let period = Period { since: query.since, until: query.until };
    let mut shown: Place = paging.cursor()?.unwrap_or_default();
    let mut matches = Matches::new(op.tx, &terms[..terms.len().min(INDEXED_TERMS)], period, shown);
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
    let Some(resource) = renewed(entry).or(entry.thread_id.map(Into::into)) else {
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
    let (terms, rest) = terms.split_at(terms.len().min(INDEXED_TERMS));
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
            terms,
        ),
        thread_id,
        entry_id: message(entry).map(|_| entry.id),
        artifact_id,
        author_id: entry.stamp.author_id,
        ts: entry.written_at(),
    }))
}
