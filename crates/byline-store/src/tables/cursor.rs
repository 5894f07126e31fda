use byline_types::id::{ResourceId, Seq};

use crate::sql::record;
use crate::{Result, Tx};

impl Tx<'_> {
    /// How far a worker has followed the log.
    pub fn cursor(&self, worker: &str) -> Result<Seq> {
        Ok(self.get::<CursorRow>(worker.into())?.map_or(0, |cursor| cursor.seq))
    }
}

record! {
    /// How far a worker has followed the log. It moves in the same transaction as the work.
    CursorRow in "cursors" {
        written_by [IndexSearch, FanOut, FireRules]
        key { worker: String }
        seq: Seq,
    }
}

record! {
    /// The entry under which a thread's title or an artifact's content is now indexed.
    IndexedRow in "indexed" {
        written_by [IndexSearch]
        key { resource_id: ResourceId }
        seq: Seq,
    }
}
