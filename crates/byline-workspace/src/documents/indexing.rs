//! Keeps the search index up with the log. It has a write lock of its own, so no write waits for it.

use std::collections::hash_map::Entry as Slot;
use std::collections::{BTreeSet, HashMap};

use byline_access::{WriteAction, WritePermit};
use byline_core::search::{self, Facet};
use byline_store::tables::{ArtifactRow, AttachmentRow, ThreadRow};
use byline_store::{Indexed, Scan, StoreError, StoredEntry, Tx};
use byline_types::entry::{Entry, EntryKind, Payload};
use byline_types::id::{ResourceId, Seq, ThreadId};

use crate::conversation::messages;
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
        EntryKind::SideThreadStarted => entry.payload.str("childThreadId")?.parse().ok(),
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

/// What a message is found by: its text, and the names of its files.
pub(crate) fn words_in(tx: &Tx, payload: &Payload) -> Result<String> {
    let mut words = payload.text().unwrap_or_default().to_owned();
    let files = payload.fields.contains_key("attachments").then(|| payload.as_chat()).flatten();
    for id in files.map(|chat| chat.attachments).unwrap_or_default() {
        words.extend(tx.get::<AttachmentRow>(id)?.map(|file| format!("\n\n{}", file.name)));
    }
    Ok(words)
}

/// The title of a thread or an artifact, and its text.
pub(super) fn words_of(tx: &Tx, resource: ResourceId) -> Result<(String, String)> {
    Ok(match resource {
        ResourceId::Thread(id) => {
            tx.require(id).map(|row: ThreadRow| (row.title, row.description))?
        }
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

/// Leaves no trace in the index's files of what has been deleted up to an entry. Says whether the
/// index has got that far.
pub(crate) async fn purge(workspaces: &Workspaces, system: &Caller, through: Seq) -> Result<bool> {
    let purging = workspaces.write_index(system, move |op| {
        let has_reached = op.tx.indexed_through()? >= Some(through);
        if has_reached {
            op.with(&op.authorize(WriteAction::IndexSearch, WORKSPACE)?).purge_index()?;
        }
        Ok(has_reached)
    });
    purging.await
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
    edited: BTreeSet<Seq>,
    has_redaction: bool,
    /// What the grants of each thread are on, and the words that say that something is in it.
    places: HashMap<ThreadId, (Option<ResourceId>, String)>,
    bytes: usize,
}

impl Batch {
    fn take_in(&mut self, op: &Reading, stored: &StoredEntry) -> Result<()> {
        if stored.kind().is_message() {
            let indexed = self.indexed(op, stored, stored.payload()?)?;
            self.messages.extend(indexed);
        } else if stored.kind_name().starts_with("signal.") {
            self.has_redaction |= !stored.is_deletion()
                && matches!(stored.kind(), EntryKind::Redacted | EntryKind::ArtifactRedacted);
            self.erased.extend(stored.redacts());
            if let (EntryKind::MessageEdited, Some(ResourceId::Entry(id))) =
                (stored.kind(), stored.about)
            {
                self.edited.insert(id.seq());
            }
            self.renewals.extend(renewed(&stored.parse()?).map(|resource| (resource, stored.seq)));
        }
        Ok(())
    }

    fn indexed(
        &mut self,
        op: &Reading,
        stored: &StoredEntry,
        payload: Payload,
    ) -> Result<Option<Indexed>> {
        let Some(thread) = stored.thread.filter(|_| payload.text().is_some()) else {
            return Ok(None);
        };
        let (grants_on, place) = match self.places.entry(thread) {
            Slot::Occupied(known) => known.into_mut(),
            Slot::Vacant(slot) => {
                let row: ThreadRow = op.tx.require(thread)?;
                let within =
                    row.beside().into_iter().chain([thread]).map(|id| Facet::In(id).word());
                slot.insert((row.grants_on(), within.collect::<Vec<_>>().join(" ")))
            }
        };
        let (text, author) = (words_in(op.tx, &payload)?, Facet::By(stored.author()?).word());
        let date = if payload.is_import() { stored.parse()?.imported_from() } else { None };
        self.bytes += text.len();
        let words = format!("{} {author} {place}", search::vocabulary(&text));
        Ok(Some(Indexed { seq: stored.seq, words, grants_on: *grants_on, date }))
    }

    /// A message keeps its place in the index, whatever its words have become.
    fn index_again(&mut self, op: &Writing, permit: &WritePermit, seq: Seq) -> Result<()> {
        let stored = op.tx.entry_at(seq)?.ok_or(Error::NotFound)?;
        let payload = messages::standing(op.tx, stored.parse()?)?.entry.payload;
        op.with(permit).unindex(seq)?;
        Ok(op.with(permit).index(self.indexed(op, &stored, payload)?.as_slice())?)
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
    for seq in std::mem::take(&mut batch.edited) {
        unless_damaged(op, seq, batch.index_again(op, &permit, seq))?;
    }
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
    let (mut title, text) = words_of(op.tx, resource)?;
    // Its message is found by those words.
    if let ResourceId::Thread(id) = resource
        && op.tx.require::<ThreadRow>(id)?.quotes_root
    {
        title.clear();
    }
    let grants_on = op.resource(resource)?.granted_through().pop();
    let mut words = search::vocabulary(&(text + "\n" + &title));
    if let Some(entry) =
        op.tx.entry_at(seq)?.filter(|_| matches!(resource, ResourceId::Artifact(_)))
    {
        words = format!("{words} {}", Facet::By(entry.author()?).word());
    }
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
