//! A message as a model is shown it: one JSON object, whose fields come from the stamp. The text
//! is one string inside it, so it cannot forge a field or another message.

use std::collections::HashMap;
use std::collections::hash_map::Entry as Slot;
use std::sync::Arc;

use byline_core::mask::Mask;
use byline_store::tables::PrincipalRow;
use byline_types::entry::Entry;
use byline_types::id::PrincipalId;
use serde_json::{Value, json};

use crate::agents::{handover, sandboxes};
use crate::kernel::{Reading, Result};

pub(crate) struct Labeller<'a, 't, 'c> {
    op: &'a Reading<'t, 'c>,
    /// Applied before a text is cut, so that no part of a secret is left at its end.
    mask: Arc<Mask>,
    longest: usize,
    members: HashMap<PrincipalId, PrincipalRow>,
}

impl<'a, 't, 'c> Labeller<'a, 't, 'c> {
    /// Texts are cut to `longest` bytes.
    pub(crate) fn new(op: &'a Reading<'t, 'c>, longest: usize) -> Result<Self> {
        Ok(Self { op, mask: op.mask_for_reading()?, longest, members: HashMap::new() })
    }

    fn member(&mut self, id: PrincipalId) -> Result<&PrincipalRow> {
        Ok(match self.members.entry(id) {
            Slot::Occupied(known) => known.into_mut(),
            Slot::Vacant(slot) => slot.insert(self.op.tx.require(id)?),
        })
    }

    pub(crate) fn label(&mut self, entry: &Entry) -> Result<Value> {
        let author = self.member(entry.stamp.author_id)?;
        let mut label = json!({"author": author.name, "authorKind": author.kind, "ts": entry.ts});
        if let Some(principal) = entry.stamp.acting_for {
            label["actingFor"] = self.member(principal)?.name.as_str().into();
        }
        let chat = entry.payload.as_chat().unwrap_or_default();
        if let Some(original) = chat.attribution {
            label["importedByAuthor"] = json!({"unverifiedName": self.fit(&original.name)});
        }
        let text = self.fit(entry.payload.text().unwrap_or_default());
        match (chat.handover, chat.shared) {
            (Some(run), _) if handover::is_genuine(self.op, entry, run)? => {
                label["childRun"] = json!({"status": run.status, "threadId": run.child_thread_id, "itsOwnWords": text});
                sandboxes::add_ending(self.op, run.run_id, &mut label["childRun"], |text| {
                    self.fit(text)
                })?;
            }
            (_, Some(shared)) => {
                let bot = &self.member(shared.bot_id)?.name;
                label["sharedAnswer"] = json!({"bot": bot, "itsOwnWords": text});
            }
            _ => label["text"] = text.into(),
        }
        Ok(label)
    }

    fn fit(&self, text: &str) -> String {
        let mut text = self.mask.apply(text);
        if text.len() > self.longest {
            text.truncate(text.floor_char_boundary(self.longest));
            text.push_str("… [cut short]");
        }
        text
    }
}
