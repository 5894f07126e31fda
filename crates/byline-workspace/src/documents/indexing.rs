//! Keeps the search index up with the log. It has a write lock of its own, so no write waits for it.

use std::collections::HashMap;

use byline_access::{WriteAction, WritePermit};
use byline_core::search;
use byline_store::tables::{ArtifactRow, ThreadRow};
use byline_store::{Indexed, Scan, StoreError, StoredEntry, Tx};
use byline_types::entry::{Entry, EntryKind};
use byline_types::id::{ResourceId, Seq, ThreadId};

use crate::documents::revisions;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::positions::INDEXER;
use crate::kernel::{Caller, Error, Reading, Result, Workspaces, Writing};

/// Larger commits leave the index less to merge.
const STEP_ENTRIES: usize = 4_096;
const STEP_BYTES: usize = 2 * 1024 * 1024;

/// The thread or artifact that this entry gives new words to.
pub(super) fn renewed(entry: &Entry) -> Option<ResourceId> {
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
pub(super) fn words_of(tx: &Tx, resource: ResourceId) -> Result<(String, String)> {
    Ok(match resource {
        ResourceId::Thread(id) => (tx.require::<ThreadRow>(id)?.title, String::new()),
        ResourceId::Artifact(id) => (
            tx.require::<ArtifactRow>(id)?.name,
            revisions::text(tx, &revisions::find(tx, id, None)?)?,
        ),
        _ => Default::default(),
    })
}

/// Indexes some more entries. Gives how far the index then reaches, and the log's head.
pub async fn step(workspaces: &Workspaces, system: &Caller) -> Result<(Seq, Seq)> {
    workspaces.write_index(system, advance).await
}

/// Empties a workspace's index, and fills it again as far as the log then reached.
pub(crate) async fn rebuild(workspaces: &Workspaces, system: &Caller) -> Result<Seq> {
    let clearing = workspaces.write_index(system, |op| {
        op.with(&op.authorize(WriteAction::IndexSearch, WORKSPACE)?).clear_index()?;
        advance(op)
    });
    let (mut through, head) = clearing.await?;
    while through < head {
        through = step(workspaces, system).await?.0;
    }
    Ok(head)
}

/// What some entries in a row change.
#[derive(Default)]
struct Batch {
    messages: Vec<Indexed>,
    /// The threads and artifacts that have new words, each with its latest entry.
    renewals: HashMap<ResourceId, Seq>,
    erased: Vec<Seq>,
    has_redaction: bool,
    grants_on: HashMap<ThreadId, Option<ResourceId>>,
    bytes: usize,
}

impl Batch {
    fn take_in(&mut self, op: &Reading, stored: &StoredEntry) -> Result<()> {
        if let Some(thread) = stored.thread.filter(|_| stored.kind().is_message()) {
            let payload = stored.payload()?;
            let Some(text) = payload.text() else { return Ok(()) };
            let grants_on = match self.grants_on.get(&thread) {
                Some(known) => *known,
                None => op.tx.require::<ThreadRow>(thread)?.grants_on(),
            };
            let date = if payload.is_import() { stored.parse()?.imported_from() } else { None };
            self.messages.push(Indexed {
                seq: stored.seq,
                words: search::vocabulary(text),
                grants_on,
                date,
            });
            self.grants_on.insert(thread, grants_on);
            self.bytes += text.len();
        } else if stored.kind_name().starts_with("signal.") {
            self.has_redaction |=
                matches!(stored.kind(), EntryKind::Redacted | EntryKind::ArtifactRedacted);
            if let (EntryKind::Redacted, Some(ResourceId::Entry(id))) =
                (stored.kind(), stored.about)
            {
                self.erased.push(id.seq());
            }
            self.renewals.extend(renewed(&stored.parse()?).map(|resource| (resource, stored.seq)));
        }
        Ok(())
    }
}

fn advance(op: &Writing) -> Result<(Seq, Seq)> {
    let permit = op.authorize(WriteAction::IndexSearch, WORKSPACE)?;
    let (writer, mut batch) = (op.with(&permit), Batch::default());
    let after = match op.tx.indexed_through()? {
        Some(seq) => seq,
        None => writer.clear_index().map(|()| 0)?,
    };
    let mut through = after;
    for stored in op.tx.entries(Scan { after: Some(after), ..Scan::default() }).take(STEP_ENTRIES) {
        let stored = stored?;
        through = stored.seq;
        unless_damaged(op, through, batch.take_in(op, &stored))?;
        if batch.bytes >= STEP_BYTES {
            break;
        }
    }
    writer.index(&batch.messages)?;
    batch.erased.iter().try_for_each(|seq| writer.unindex(*seq))?;
    let mut renewals: Vec<_> = batch.renewals.into_iter().collect();
    renewals.sort_unstable_by_key(|(_, seq)| *seq);
    for (resource, seq) in renewals {
        unless_damaged(op, seq, renew(op, &permit, resource, seq))?;
    }
    if batch.has_redaction {
        writer.purge_index()?;
    }
    if through > after {
        writer.set_indexed_through(through)?;
    }
    Ok((through, op.tx.head()))
}

fn renew(op: &Writing, permit: &WritePermit, resource: ResourceId, seq: Seq) -> Result<()> {
    let (title, text) = words_of(op.tx, resource)?;
    let grants_on = op.resource(resource)?.granted_through().pop();
    let words = search::vocabulary(&(text + "\n" + &title));
    Ok(op.with(permit).index_anew(resource, Indexed { seq, words, grants_on, date: None })?)
}

/// An entry that cannot be read will never be, so the index goes on without it.
fn unless_damaged(op: &Reading, seq: Seq, outcome: Result<()>) -> Result<()> {
    let Err(error @ (Error::Store(StoreError::Corrupt(_)) | Error::NotFound)) = outcome else {
        return outcome;
    };
    let workspace = op.caller.slug();
    tracing::error!(%error, workspace, worker = INDEXER, item = seq, "a worker failed on this, and goes on without it");
    metrics::counter!("byline_set_aside_total", "worker" => INDEXER).increment(1);
    Ok(())
}
