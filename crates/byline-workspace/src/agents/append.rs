//! Appending what a caller sends. Every route that appends comes through [`append`].
//!
//! It is in this layer because a run's token appends too: its entries are evidence of how the run
//! is doing, and its runner's pair is the handover.

use std::collections::BTreeMap;

use byline_access::WriteAction;
use byline_core::batch::{Batch, Meaning, NewEntry};
use byline_core::stream::ProducerVerdict;
use byline_store::tables::ImportedSpanRow;
use byline_types::id::ThreadId;

use crate::agents::output_masking::OutputMask;
use crate::agents::sandboxes::follow_ups;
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
    let is_large = matches!(&batch, Batch::Ordinary { entries, .. } if is_large(entries));
    let _turn = if is_large { workspaces.take_large_turn(caller).await } else { None };
    let appending = workspaces.write_once(caller, move |op| {
        op.answers_with_words.set(false);
        append(op, thread, batch, &sequencing)
    });
    let receipt = appending.await?;
    if !receipt.entries.is_empty() || receipt.verdict != ProducerVerdict::Accept {
        return Ok(receipt);
    }
    workspaces
        .read(caller, move |op| entries::span(op, receipt.first, receipt.last).map(Receipt::of))
        .await
}

fn is_large(entries: &[NewEntry]) -> bool {
    entries.len() > 100 || entries.iter().map(|entry| entry.json.len()).sum::<usize>() > 256 * 1024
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
            op.authorize(WriteAction::AppendFact, thread)?;
            return Err(Error::Internal(
                "Byline composes its own facts, and is never sent them".into(),
            ));
        }
    };
    let authorize = |tier| Ok((tier, op.authorize(WriteAction::to_append(tier), thread)?));
    let permits = tiers.into_iter().map(authorize).collect::<Result<BTreeMap<_, _>>>()?;
    // The transcript's, if there is one, which a run's status and usage are written with.
    let (_, permit) = permits
        .last_key_value()
        .ok_or_else(|| Error::invalid("a batch needs at least one entry"))?;

    if entries.iter().any(|new| matches!(new.meaning, Meaning::Chat { to_agent: true, .. })) {
        follow_ups::check_may_send(op, thread)?;
    }
    let verdict = producers::advance(op, permit, thread, sequencing)?;
    if verdict != ProducerVerdict::Accept {
        let tail = op.tx.thread_tail(thread)?;
        return Ok(Receipt { first: tail, last: tail, verdict, entries: Vec::new() });
    }
    // Each entry is chained with the action that allows its own tier.
    let store =
        |new: NewEntry, cause| entries::store(op, &permits[&new.tier], (thread, cause), new);
    let Some(mut evidence) = runs::Evidence::of_caller(op)? else {
        let is_history = entries::extends_imports(op, thread, &entries)?;
        let stored = entries.into_iter().map(|new| store(new, op.caller.cause));
        let receipt = Receipt::of(stored.collect::<Result<_>>()?);
        if is_history {
            op.with(permit).put(&ImportedSpanRow { thread_id: thread, seq: receipt.last })?;
        }
        return Ok(receipt);
    };
    let (mut output, mut stored) = (OutputMask::new(op, thread)?, Vec::new());
    for new in entries {
        let meaning = new.meaning;
        let entry = store(output.apply(new), Some(evidence.cause()))?;
        evidence.take_in(entry.seq, meaning);
        stored.push(entry);
    }
    evidence.save(op, permit)?;
    Ok(Receipt::of(stored))
}
