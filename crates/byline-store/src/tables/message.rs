use byline_types::Timestamp;
use byline_types::id::{EntryId, PrincipalId, Seq, ThreadId};
use serde::{Deserialize, Serialize};

use crate::sql::{Query, json_fields, query, record};
use crate::{Result, Tx};

json_fields!(ErasedWords);

record! {
    /// What the log has said of a message since it was posted, under the message's `seq`.
    MessageRow in "messages" {
        written_by [; MessageChanged]
        key { seq: Seq }
        thread_id: ThreadId,
        /// The entry that has its words now, unless they are its first.
        edit_seq: Option<Seq>,
        edits: i64,
        side_thread_id: Option<ThreadId>,
    }
}

record! {
    ReactionRow in "reactions" {
        written_by [React; Redacted]
        belongs_to [thread_id]
        key { seq: Seq, emoji: String, author_id: PrincipalId }
        thread_id: ThreadId,
        added_seq: Seq,
    }
}

impl ReactionRow {
    pub fn on(message: Seq) -> Query<Self> {
        query!("seq = ?", message)
    }
}

/// What tells the copies of an erased entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ErasedWords {
    pub id: EntryId,
    /// The `via.id` of its stamp.
    pub via: String,
    pub written_at: Timestamp,
    pub versions: Vec<String>,
    /// Those of its files, its edits and its side thread.
    pub other_ids: Vec<String>,
}

record! {
    /// A deleted message, under the `seq` of its deletion, until its copies have been erased too.
    DeletionRow in "deletions" {
        written_by [; Redacted]
        key { seq: Seq }
        thread_id: ThreadId,
        deleted_by: PrincipalId,
        traces: ErasedWords,
    }
}

record! {
    /// Up to `seq`, all of a thread's messages are imports, which nobody has to read.
    ImportedSpanRow in "imported_spans" {
        written_by [PostMessage]
        belongs_to [thread_id]
        key { thread_id: ThreadId }
        seq: Seq,
    }
}

impl Tx<'_> {
    /// The rows of these messages, in any order.
    pub fn of_messages(&self, seqs: Vec<Seq>) -> Result<(Vec<MessageRow>, Vec<ReactionRow>)> {
        let among = self.is_among("seq", "BIGINT");
        Ok((self.picked(query!(&among, seqs), Some)?, self.picked(query!(&among, seqs), Some)?))
    }
}
