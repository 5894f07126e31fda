//! Appending entries, and erasing their payloads.

use byline_access::{Action, Writers, writers};
use byline_core::batch::NewEntry;
use byline_core::hash_chain::{self, Salt};
use byline_types::entry::{ERASED_PAYLOAD, EntryKind, Envelope};
use byline_types::id::{EntryId, ResourceId, ThreadId};

use super::entry::{Staged, StoredEntry};
use crate::access::ERASURES;
use crate::sql::{Field, Value};
use crate::{Result, Writer};

/// Where an entry goes, and what led to it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Placement {
    pub thread: Option<ThreadId>,
    pub about: Option<ResourceId>,
    pub cause: Option<EntryId>,
}

impl Writer<'_, '_> {
    /// Appends an entry. Its author is the permit's: there is no way to name another.
    pub fn append(&self, placement: Placement, new: NewEntry) -> Result<(EntryId, StoredEntry)> {
        let Placement { thread, about, cause } = placement;
        self.check_writes(&new.kind, Writers::of_entry(EntryKind::of(&new.kind), new.tier))?;
        self.permit.check_covers(&new.kind, &[thread.map(Into::into), about])?;
        let (ts, stamp) = (self.tx.now(), self.permit.stamp());
        let mut state = self.tx.state.borrow_mut();
        let seq = state.head.seq + 1;
        let id = EntryId::new(seq, rand::random());
        let envelope = serde_json::to_string(&Envelope {
            id,
            seq,
            ts,
            thread_id: thread,
            resource_id: about.map(|id| id.to_string()),
            stamp: stamp.clone(),
            cause_id: cause,
        })?;
        let salt: Salt = rand::random();
        let action = Action::from(self.permit.action());
        let hash = hash_chain::link(
            &state.head.hash,
            &envelope,
            action.as_str(),
            &hash_chain::digest(&salt, &new.json),
        );
        let entry = StoredEntry::join((seq, thread, about), &envelope, &new.json);
        (state.head.seq, state.head.hash) = (seq, hash);
        let (author, acting_for) = (stamp.author_id, stamp.acting_for);
        state.staged.push(Staged {
            entry: entry.clone(),
            author,
            acting_for,
            action,
            ts,
            envelope,
            new,
            salt,
            hash,
        });
        Ok((id, entry))
    }

    /// Moves the numbering past every entry that a restore may have lost, so that no `seq` names two
    /// entries. Nothing says how many there were, or how often this backup has been restored before.
    /// So the next number comes from the clock, which counts faster than any workspace writes.
    pub fn skip_lost_numbers(&self) -> Result<()> {
        const ENTRIES_A_MILLISECOND: i64 = 100;
        const YEAR_2026: i64 = 1_767_225_600_000;
        self.check_writes("the log's numbering", writers![RestoreBackup])?;
        let by_clock = (self.tx.now().millis() - YEAR_2026) * ENTRIES_A_MILLISECOND;
        let head = &mut self.tx.state.borrow_mut().head;
        head.seq = by_clock.max(head.seq);
        Ok(())
    }

    /// Erases a payload and its salt, and keeps their digest so that the chain still holds. The
    /// entry that records this must follow, and takes the payload out of each node's ring.
    pub fn erase_payload(&self, entry: &StoredEntry) -> Result<()> {
        let (seq, erased) = (entry.seq, Value::Text(EntryKind::Erased.as_str().into()));
        self.check_writes("an erasure", writers![; Redacted])?;
        self.tx.has_erased_payload.set(true);
        self.tx.flush()?;
        let sql = "SELECT seal, payload FROM entries WHERE workspace = ? AND seq = ? AND kind <> ?";
        let digests = self.tx.rows(sql, &[seq.to_value(), erased.clone()], |mut row| {
            Ok(hash_chain::digest(&row.take::<Salt>()?, &row.take::<String>()?))
        })?;
        let Some(digest) = digests.first() else { return Ok(()) };
        let sql =
            "UPDATE entries SET payload = ?, kind = ?, seal = ? WHERE workspace = ? AND seq = ?";
        let (payload, workspace) = (Value::Text(ERASED_PAYLOAD.into()), self.tx.workspace());
        let params = [payload, erased, digest.to_value(), workspace.to_value(), seq.to_value()];
        self.tx.change(|connection| connection.execute(sql, &params)).map(drop)
    }

    /// Drops all that is cached or prepared, which may hold what this transaction erases.
    pub fn purge(&self) -> Result<()> {
        self.purge_files()?;
        self.tx.change_access([ERASURES]);
        Ok(())
    }

    /// Has SQLite's write-ahead log emptied after the commit.
    pub fn purge_files(&self) -> Result<()> {
        self.check_writes("an erasure", writers![; Redacted])?;
        self.tx.has_purged.set(true);
        Ok(())
    }
}
