//! Storing a thread's messages, and reading its entries.

use byline_access::{ReadAction, WritePermit};
use byline_core::batch::{Meaning, NewEntry};
use byline_core::stream::ProducerVerdict;
use byline_store::tables::{ImportedSpanRow, ThreadRow};
use byline_store::{Placement, Scan, StoredEntry};
use byline_types::api::{Nothing, OrderedPaging, Page};
use byline_types::entry::{Entry, EntryKind};
use byline_types::id::{EntryId, Seq, ThreadId};
use byline_types::limits;
use serde::{Deserialize, Serialize};

use crate::conversation::attachments;
use crate::kernel::{Error, Reading, Result, Writing};

/// What became of an append.
#[derive(Debug, Serialize, Deserialize)]
pub struct Receipt {
    /// The `seq` of the batch's first entry.
    pub first: Seq,
    /// The `seq` of its last entry or, if nothing was appended, of the thread's.
    pub last: Seq,
    pub verdict: ProducerVerdict,
    /// Not kept for a repeat, so that a redaction leaves no copy behind.
    #[serde(skip)]
    pub entries: Vec<StoredEntry>,
}

impl Receipt {
    pub(crate) fn of(entries: Vec<StoredEntry>) -> Self {
        let seq = |entry: Option<&StoredEntry>| entry.map_or(0, |entry| entry.seq);
        Self {
            first: seq(entries.first()),
            last: seq(entries.last()),
            verdict: ProducerVerdict::Accept,
            entries,
        }
    }
}

pub(crate) fn span(op: &Reading, first: Seq, last: Seq) -> Result<Vec<StoredEntry>> {
    let entries = op.tx.entries(Scan { after: Some(first - 1), ..Scan::default() });
    Ok(entries.take((first..=last).count()).collect::<Result<_, _>>()?)
}

/// Stores one checked payload in a thread, with the caller's secrets masked.
pub(crate) fn store(
    op: &Writing,
    permit: &WritePermit,
    (thread, cause): (ThreadId, Option<EntryId>),
    new: NewEntry,
) -> Result<StoredEntry> {
    if let Meaning::Chat { reply_to, has_files, .. } = new.meaning {
        if has_files {
            attachments::check_may_show(op, thread, &new)?;
        }
        if let Some(id) = reply_to
            && op.tx.entry(id)?.is_none_or(|entry| entry.thread != Some(thread))
            && op.tx.require::<ThreadRow>(thread)?.root_entry_id != Some(id)
        {
            return Err(Error::invalid("replyTo must be the id of an entry in this thread"));
        }
    }
    let placement = Placement { thread: Some(thread), about: None, cause };
    Ok(op.with(permit).append(placement, new.masked(&*op.own_mask()?))?.1)
}

/// How far a thread holds nothing but imports.
pub(crate) fn imported_through(op: &Reading, thread: ThreadId) -> Result<Seq> {
    Ok(op.tx.get::<ImportedSpanRow>(thread)?.map_or(0, |span| span.seq))
}

/// Whether a batch is of imports, and no message of anyone's own has come before it.
pub(crate) fn extends_imports(op: &Reading, thread: ThreadId, batch: &[NewEntry]) -> Result<bool> {
    if !batch.iter().all(|new| matches!(new.meaning, Meaning::Chat { is_import: true, .. })) {
        return Ok(false);
    }
    let (after, kind) = (Some(imported_through(op, thread)?), Some(EntryKind::Chat));
    let since = Scan { thread: Some(thread), after, kind, ..Scan::default() };
    Ok(op.tx.entries(since).next().transpose()?.is_none())
}

pub fn list(op: &Reading, thread: ThreadId, query: OrderedPaging) -> Result<Page<StoredEntry>> {
    op.authorize(ReadAction::Open, thread)?;
    let (order, paging) = query.split();
    let scan = Scan { thread: Some(thread), order, after: paging.cursor()?, ..Scan::default() };
    page(op, scan, paging.size()?)
}

/// A page of the entries that the caller may see, cut short if they are large.
pub(crate) fn page(op: &Reading, scan: Scan, size: usize) -> Result<Page<StoredEntry>> {
    let (mut items, mut bytes) = (Vec::<StoredEntry>::new(), 0);
    for entry in op.tx.entries(scan) {
        let entry = entry?;
        if !op.sees(&entry)? {
            continue;
        }
        if items.len() == size || bytes >= limits::PAGE_BYTES {
            return Ok(Page { next: items.last().map(|last| last.seq.to_string()), items });
        }
        bytes += entry.json.len();
        items.push(entry);
    }
    Ok(Page::whole(items))
}

pub fn get(op: &Reading, id: EntryId, _: Nothing) -> Result<Entry> {
    Ok(visible(op, id)?.parse()?)
}

pub(crate) fn visible(op: &Reading, id: EntryId) -> Result<StoredEntry> {
    let entry = op.tx.entry(id)?.ok_or(Error::NotFound)?;
    if let Some(thread) = entry.thread {
        op.authorize(ReadAction::Open, thread)?;
    }
    if op.sees(&entry)? { Ok(entry) } else { Err(Error::NotFound) }
}
