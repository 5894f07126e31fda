//! A message as a model is shown it: one JSON object, whose fields come from the stamp. The text
//! is one string inside it, so it cannot forge a field or another message.

use std::collections::HashMap;
use std::collections::hash_map::Entry as Slot;
use std::sync::Arc;

use byline_core::mask::Mask;
use byline_core::window::{CUT_SHORT, json_size};
use byline_store::tables::{AttachmentRow, PrincipalRow};
use byline_types::api::Reaction;
use byline_types::entry::{Entry, EntryKind, ImportedReaction};
use byline_types::id::{AttachmentId, EntryId, PrincipalId};
use serde_json::{Value, json};

use crate::agents::room::Room;
use crate::agents::{handover, sandboxes};
use crate::conversation::attachments::{self, FileText};
use crate::conversation::messages::{self, Standing};
use crate::kernel::{Reading, Result};

/// A text file up to this size is shown in its message.
const SMALL_FILE_BYTES: u32 = 8 * 1024;
/// Enough of a message to tell which one was replied to.
const EXCERPT: Room = Room { bytes: 160, size: usize::MAX };
/// The fields that say where a cut text goes on.
const READING_ON: usize = 250;

pub(crate) struct Labeller<'a, 't, 'c> {
    op: &'a Reading<'t, 'c>,
    /// Applied before a text is cut, so that no part of a secret is left at its end.
    mask: Arc<Mask>,
    members: HashMap<PrincipalId, PrincipalRow>,
    /// The message whose authority a turn uses. An edit may have come with a narrower key, so it
    /// is shown as it was posted.
    pub asking: Option<EntryId>,
}

impl<'a, 't, 'c> Labeller<'a, 't, 'c> {
    pub(crate) fn new(op: &'a Reading<'t, 'c>) -> Result<Self> {
        Ok(Self { op, mask: op.mask_for_reading()?, members: HashMap::new(), asking: None })
    }

    fn member(&mut self, id: PrincipalId) -> Result<&PrincipalRow> {
        Ok(match self.members.entry(id) {
            Slot::Occupied(known) => known.into_mut(),
            Slot::Vacant(slot) => slot.insert(self.op.tx.require(id)?),
        })
    }

    /// One message among others. A bot's answer follows what it replies to, so that is left out.
    pub(crate) fn label(&mut self, entry: &Entry, room: Room) -> Result<Value> {
        let parent = reply_to(entry).filter(|id| entry.cause_id != Some(*id));
        let parent = parent.map(|id| self.parent(id, EXCERPT)).transpose()?.flatten();
        self.with_parent(entry, parent, 0, room)
    }

    /// A message from `offset` on, with as much of the one that it replies to as a third of the
    /// room holds.
    pub(crate) fn in_full(&mut self, entry: &Entry, offset: usize, room: Room) -> Result<Value> {
        let third = Room { size: room.size / 3, ..room };
        let parent = reply_to(entry).filter(|_| offset == 0);
        let parent = parent.map(|id| self.parent(id, third)).transpose()?.flatten();
        self.with_parent(entry, parent, offset, room)
    }

    fn with_parent(
        &mut self,
        entry: &Entry,
        parent: Option<Value>,
        offset: usize,
        room: Room,
    ) -> Result<Value> {
        let mut label =
            self.alone(entry, offset, room.less(parent.as_ref().map_or(0, json_size)))?;
        if let Some(parent) = parent {
            label["replyTo"] = parent;
        }
        Ok(label)
    }

    /// Not every reader of a thread sees its facts about other things, and a summary serves them all.
    fn parent(&mut self, id: EntryId, room: Room) -> Result<Option<Value>> {
        let stored = self.op.tx.entry(id)?.filter(|stored| stored.about.is_none());
        // It may be the message that a side thread hangs from, which is in another thread.
        let is_seen = stored.as_ref().map_or(Ok(false), |stored| self.op.sees(stored))?;
        let Some(entry) = stored.filter(|_| is_seen).map(|stored| stored.parse()).transpose()?
        else {
            return Ok(None);
        };
        let mut label = match entry.payload.text() {
            Some(_) => self.alone(&entry, 0, room)?,
            None if entry.payload.is(EntryKind::Erased) => json!({"redacted": true}),
            None => json!({"type": entry.payload.kind}),
        };
        label["id"] = json!(id);
        Ok(Some(label))
    }

    fn alone(&mut self, entry: &Entry, offset: usize, room: Room) -> Result<Value> {
        let Standing { entry, edited_at } = &match self.asking == Some(entry.id) {
            true => Standing { entry: entry.clone(), edited_at: None },
            false => messages::standing(self.op.tx, entry.clone())?,
        };
        let author = self.member(entry.stamp.author_id)?;
        let mut label =
            json!({"author": author.name, "authorKind": author.kind, "ts": entry.written_at()});
        if let Some(principal) = entry.stamp.acting_for {
            label["actingFor"] = self.member(principal)?.name.as_str().into();
        }
        if let Some(at) = edited_at {
            label["editedAt"] = json!(at);
        }
        let chat = entry.payload.as_chat().unwrap_or_default();
        self.add_responses(&mut label, entry, chat.imported_reactions)?;
        if let Some(original) = chat.attribution {
            label["importedByAuthor"] =
                json!({"unverifiedName": self.fit(&original.name, EXCERPT)});
            label["importedAt"] = json!(entry.ts);
        }
        if let Some(cut) = chat.cut {
            label["cut"] = json!(cut);
        }
        let files = self.files(&chat.attachments)?;
        if !files.is_empty() {
            label["attachments"] = files.iter().map(|file| self.describe(file)).collect();
        }

        let whole = self.mask.apply(entry.payload.text().unwrap_or_default());
        let (part, next) = room.less(json_size(&label) + READING_ON).part(&whole, offset);
        let text = if next.is_some() { format!("{part}{CUT_SHORT}") } else { part.into() };
        match (chat.handover, chat.shared) {
            (Some(run), _) if handover::is_genuine(self.op, entry, run)? => {
                label["childRun"] = json!({"status": run.status, "threadId": run.child_thread_id, "itsOwnWords": text});
                let ending = Room { size: room.size / 4, ..room };
                sandboxes::add_ending(self.op, run.run_id, &mut label["childRun"], |text| {
                    self.fit(text, ending)
                })?;
            }
            (_, Some(shared)) => {
                let bot = &self.member(shared.bot_id)?.name;
                label["sharedAnswer"] = json!({"bot": bot, "itsOwnWords": text});
            }
            _ => label["text"] = text.into(),
        }
        match next {
            // An excerpt only tells which message is meant.
            Some(_) if room.bytes == EXCERPT.bytes => {}
            Some(next) => {
                (label["threadId"], label["id"]) = (json!(entry.thread_id), json!(entry.id));
                label["nextOffset"] = next.into();
            }
            None => self.add_small_files(&mut label, &files, room)?,
        }
        Ok(label)
    }

    fn add_responses(
        &self,
        label: &mut Value,
        entry: &Entry,
        imported: Vec<ImportedReaction>,
    ) -> Result<()> {
        let (row, reactions) = self.op.tx.of_messages(vec![entry.seq])?;
        for Reaction { emoji, count, .. } in messages::tally(imported, &reactions) {
            label["reactions"][emoji] = count.into();
        }
        if let Some(id) = self.op.if_open(row.first().and_then(|row| row.side_thread_id))? {
            label["sideThreadId"] = json!(id);
        }
        Ok(())
    }

    /// Those that have been redacted are left out.
    fn files(&self, ids: &[AttachmentId]) -> Result<Vec<AttachmentRow>> {
        Ok(ids.iter().filter_map(|id| self.op.tx.get(*id).transpose()).collect::<Result<_, _>>()?)
    }

    fn describe(&self, file: &AttachmentRow) -> Value {
        let mut label =
            json!({"id": file.id, "name": self.mask.apply(&file.name), "bytes": file.bytes});
        if attachments::is_image(file) {
            label["image"] = true.into();
        }
        label
    }

    fn add_small_files(
        &self,
        label: &mut Value,
        files: &[AttachmentRow],
        room: Room,
    ) -> Result<()> {
        let mut bytes = room.bytes;
        for (index, file) in files.iter().enumerate() {
            let left = bytes.checked_sub(file.bytes as usize);
            let Some(left) = left.filter(|_| file.bytes <= SMALL_FILE_BYTES) else { continue };
            let Some(FileText { text, note }) = attachments::text(self.op, file)? else { continue };
            let text = json!(self.mask.apply(&text));
            if json_size(label) + json_size(&text) + note.map_or(0, str::len) < room.size {
                (label["attachments"][index]["text"], bytes) = (text, left);
                if let Some(note) = note {
                    label["attachments"][index]["note"] = note.into();
                }
            }
        }
        Ok(())
    }

    fn fit(&self, text: &str, room: Room) -> String {
        fit(&self.mask.apply(text), room)
    }
}

/// A masked text, or its beginning with a mark.
pub(crate) fn fit(text: &str, room: Room) -> String {
    match room.part(text, 0) {
        (part, Some(_)) => format!("{part}{CUT_SHORT}"),
        (whole, None) => whole.into(),
    }
}

pub(crate) fn reply_to(entry: &Entry) -> Option<EntryId> {
    entry.payload.as_chat()?.reply_to
}
