//! Appending what a caller sends. Every route that appends comes through [`append`].
//!
//! It is in this layer because a run's token appends too: its entries are evidence of how the run
//! is doing, and its runner's pair is the handover.

use byline_access::{Action, Permit};
use byline_core::batch::{Batch, NewEntry};
use byline_core::stream::ProducerVerdict;
use byline_store::StoredEntry;
use byline_types::id::ThreadId;

use crate::agents::output_masking::OutputMask;
use crate::agents::{handover, runs};
use crate::conversation::entries::{self, Receipt};
use crate::conversation::producers::{self, Sequencing};
use crate::kernel::{Caller, Error, Result, Workspaces, Writing};

/// Appends a batch. A repeat is answered with the entries as they now stand in the log.
pub async fn append_once(
    workspaces: &Workspaces,
    caller: &Caller,
    thread: ThreadId,
    batch: Batch,
    sequencing: Sequencing,
) -> Result<Receipt> {
    let receipt =
        workspaces.write_once(caller, move |op| append(op, thread, batch, &sequencing)).await?;
    if !receipt.entries.is_empty() || receipt.verdict != ProducerVerdict::Accept {
        return Ok(receipt);
    }
    workspaces
        .read(caller, move |op| entries::span(op, receipt.first, receipt.last).map(Receipt::of))
        .await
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

fn store(
    op: &Writing,
    permit: &Permit,
    thread: ThreadId,
    batch: Vec<NewEntry>,
) -> Result<Vec<StoredEntry>> {
    let store = |new, cause| entries::store(op, permit, (thread, cause), new);
    let Some(mut evidence) = runs::Evidence::of_caller(op)? else {
        return batch.into_iter().map(|new| store(new, op.caller.cause)).collect();
    };
    let (mut output, mut stored) = (OutputMask::new(op, thread)?, Vec::with_capacity(batch.len()));
    for new in batch {
        let meaning = new.meaning;
        let entry = store(output.apply(new), Some(evidence.cause()))?;
        evidence.take_in(entry.seq, meaning);
        stored.push(entry);
    }
    evidence.save(op, permit)?;
    Ok(stored)
}
