//! Masks a secret that a run's output splits over two entries. A local runner does not know the
//! workspace's secrets, so it may cut its output within one.

use std::collections::HashMap;
use std::sync::Arc;

use byline_core::batch::NewEntry;
use byline_core::mask::Mask;
use byline_store::Scan;
use byline_types::api::Order;
use byline_types::entry::EntryKind;
use byline_types::id::ThreadId;

use crate::kernel::{Reading, Result};

pub(crate) struct OutputMask {
    mask: Arc<Mask>,
    /// The end of what each output stream has said so far.
    printed: HashMap<String, String>,
}

impl OutputMask {
    pub(crate) fn new(op: &Reading, thread: ThreadId) -> Result<Self> {
        let mask = op.own_mask()?;
        let printed = if mask.longest() > 0 { last_output(op, thread)? } else { HashMap::new() };
        Ok(Self { mask, printed })
    }

    pub(crate) fn apply(&mut self, new: NewEntry) -> NewEntry {
        let longest = self.mask.longest();
        if longest == 0 || EntryKind::of(&new.kind) != EntryKind::Output {
            return new;
        }
        new.masked_after(&self.mask, |piece| {
            let stream = piece.str("stream").unwrap_or_default();
            let tail = self.printed.entry(stream.into()).or_default();
            let before =
                tail.split_off(tail.floor_char_boundary(tail.len().saturating_sub(longest)));
            *tail = format!("{before}{}", piece.text().unwrap_or_default());
            before
        })
    }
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
