//! Appending to a thread and reading it. Every route that appends comes through [`append`].

use std::collections::HashMap;

use byline_access::{Action, Permit};
use byline_core::batch::{Batch, Meaning, NewEntry};
use byline_core::stream::ProducerVerdict;
use byline_store::{Placement, Scan, StoredEntry};
use byline_types::api::{Nothing, Order, OrderedPaging, Page};
use byline_types::entry::{Entry, EntryKind};
use byline_types::id::{EntryId, Seq, ThreadId};
use byline_types::limits;
use serde::{Deserialize, Serialize};

use crate::producers::{self, Sequencing};
use crate::{Caller, Error, Reading, Result, Workspaces, Writing, attachments, handover, runs};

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

impl Workspaces {
    /// Appends a batch. A repeat is answered with the entries as they now stand in the log.
    pub async fn append(
        &self,
        caller: &Caller,
        thread: ThreadId,
        batch: Batch,
        sequencing: Sequencing,
    ) -> Result<Receipt> {
        let receipt =
            self.write_once(caller, move |op| append(op, thread, batch, &sequencing)).await?;
        if !receipt.entries.is_empty() || receipt.verdict != ProducerVerdict::Accept {
            return Ok(receipt);
        }
        self.read(caller, move |op| span(op, receipt.first, receipt.last).map(Receipt::of)).await
    }
}

pub(crate) fn span(op: &Reading, first: Seq, last: Seq) -> Result<Vec<StoredEntry>> {
    let entries = op.tx.entries(Scan { after: Some(first - 1), ..Scan::default() });
    Ok(entries.take((first..=last).count()).collect::<Result<_, _>>()?)
}

pub fn append(
    op: &Writing,
    thread: ThreadId,
    batch: Batch,
    sequencing: &Sequencing,
) -> Result<Receipt> {
    let (tiers, entries) = match batch {
        Batch::Ordinary { tiers, entries } => (tiers, entries),
        Batch::Handover(handover) if handover::is_callers(op, thread, handover)? => {
            return handover::report(op, handover);
        }
        Batch::Handover(_) | Batch::RuntimeFacts => {
            op.authorize(Action::AppendFact, thread)?;
            return Err(Error::Internal(
                "Byline composes its own facts, and is never sent them".into(),
            ));
        }
    };
    let mut permits = tiers.into_iter().map(|tier| op.authorize(Action::to_append(tier), thread));
    let permit =
        permits.next().ok_or_else(|| Error::invalid("a batch needs at least one entry"))??;
    permits.try_for_each(|permit| permit.map(drop))?;

    let verdict = producers::advance(op, &permit, thread, sequencing)?;
    if verdict != ProducerVerdict::Accept {
        let tail = op.tx.thread_tail(thread)?;
        return Ok(Receipt { first: tail, last: tail, verdict, entries: Vec::new() });
    }
    store(op, &permit, thread, entries).map(Receipt::of)
}

pub(crate) fn store(
    op: &Writing,
    permit: &Permit,
    thread: ThreadId,
    batch: Vec<NewEntry>,
) -> Result<Vec<StoredEntry>> {
    let mut evidence = runs::Evidence::of_caller(op)?;
    let cause = evidence.as_ref().map(runs::Evidence::cause).or(op.caller.cause);
    let mask = op.own_mask()?;
    let mut entries = Vec::with_capacity(batch.len());
    let mut printed = evidence
        .as_ref()
        .filter(|_| mask.longest() > 0)
        .map(|_| last_output(op, thread))
        .transpose()?;
    for mut new in batch {
        // A local runner does not know the workspace's secrets, so it may cut its output within one.
        if let Some(printed) = printed.as_mut().filter(|_| new.kind == EntryKind::Output.as_str()) {
            new = new.masked_after(&mask, |piece| {
                let tail =
                    printed.entry(piece.str("stream").unwrap_or_default().into()).or_default();
                let before = tail
                    [tail.floor_char_boundary(tail.len().saturating_sub(mask.longest()))..]
                    .to_owned();
                *tail = format!("{before}{}", piece.text().unwrap_or_default());
                before
            });
        }
        let meaning = new.meaning;
        if let Meaning::Chat { has_files: true, .. } = meaning {
            attachments::check_are_authors(op, thread, &new)?;
        }
        if let Meaning::Chat { reply_to: Some(id), .. } = meaning
            && op.tx.entry(id)?.is_none_or(|entry| entry.thread != Some(thread))
        {
            return Err(Error::invalid("replyTo must be the id of an entry in this thread"));
        }
        let (_, entry) = op
            .with(permit)
            .append(Placement { thread: Some(thread), about: None, cause }, new.masked(&mask))?;
        if let Some(evidence) = &mut evidence {
            evidence.take_in(entry.seq, meaning);
        }
        entries.push(entry);
    }
    evidence.map(|evidence| evidence.save(op, permit)).transpose()?;
    Ok(entries)
}

/// What each output stream has said in a thread's last few entries.
fn last_output(op: &Reading, thread: ThreadId) -> Result<HashMap<String, String>> {
    let mut printed = HashMap::<_, String>::new();
    for entry in op
        .tx
        .entries(Scan { thread: Some(thread), order: Order::Newest, ..Scan::default() })
        .take(16)
    {
        let payload = entry?.parse()?.payload;
        if payload.is(EntryKind::Output) {
            let so_far =
                printed.entry(payload.str("stream").unwrap_or_default().to_owned()).or_default();
            so_far.insert_str(0, payload.text().unwrap_or_default());
        }
    }
    Ok(printed)
}

pub fn list(op: &Reading, thread: ThreadId, query: OrderedPaging) -> Result<Page<StoredEntry>> {
    op.authorize(Action::Open, thread)?;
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
        op.authorize(Action::Open, thread)?;
    }
    if op.sees(&entry)? { Ok(entry) } else { Err(Error::NotFound) }
}
