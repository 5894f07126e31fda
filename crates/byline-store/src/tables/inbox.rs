use byline_types::Timestamp;
use byline_types::api::ForwardKind;
use byline_types::id::{PrincipalId, Seq, ThreadId};

use crate::sql::{Field, Query, query, record, text_fields};
use crate::{Result, Tx};

text_fields!(ForwardKind);

record! {
    MarkRow in "marks" {
        written_by [KeepInbox; MemberRemoved]
        key { person_id: PrincipalId, thread_id: ThreadId }
        read_seq: Seq,
        pinned: bool,
        muted: bool,
    }
}

impl MarkRow {
    pub fn of(person: PrincipalId) -> Query<Self> {
        query!("person_id = ?", person)
    }
}

record! {
    /// A mention or a failed run, until its person has seen it.
    NoticeRow in "notices" {
        written_by [KeepInbox, FillInboxes; Redacted, MemberRemoved, MemberDemoted]
        key { person_id: PrincipalId, seq: Seq }
        thread_id: Option<ThreadId>,
    }
}

impl NoticeRow {
    pub fn about(entry: Seq) -> Query<Self> {
        query!("seq = ?", entry)
    }
    pub fn of(person: PrincipalId, thread: Option<ThreadId>, before: Option<Seq>) -> Query<Self> {
        let theirs: Query<Self> = query!("person_id = ?", person);
        theirs.and("thread_id = ?", thread).and("seq < ?", before)
    }
}

record! {
    ForwardingRow in "forwardings" {
        written_by [ForwardInbox, SendForwards, RotateKey; MemberRemoved]
        key { person_id: PrincipalId }
        kind: ForwardKind,
        origin: String,
        sealed: Vec<u8>,
        last_error: Option<String>,
        private_words: bool,
    }
}

record! {
    ForwardingHostRow in "forwarding_hosts" {
        written_by [AllowForwarding]
        key { host: String }
        place: i64,
    }
}

record! {
    /// An inbox item that has yet to be forwarded.
    ForwardQueueRow in "letters" {
        written_by [FillInboxes, SendForwards, ForwardInbox; MemberRemoved]
        key { person_id: PrincipalId, seq: Seq }
        attempts: i64,
        due_at: Timestamp,
    }
}

impl ForwardQueueRow {
    pub fn to(person: PrincipalId) -> Query<Self> {
        query!("person_id = ?", person)
    }
}

impl Tx<'_> {
    /// How many of a thread's messages past `seq` are by someone else, counting up to `most`.
    pub fn unread(
        &self,
        thread: ThreadId,
        seq: Seq,
        reader: PrincipalId,
        most: i64,
    ) -> Result<i64> {
        let sql = "SELECT COUNT(*) FROM (SELECT seq FROM entries \
                   WHERE workspace = ? AND thread_id = ? AND seq > ? AND kind = 'chat' AND author_id <> ? \
                   ORDER BY seq DESC LIMIT ?) AS unread";
        let params = [thread.to_value(), seq.to_value(), reader.to_value(), most.to_value()];
        Ok(self.rows(sql, &params, |mut row| row.take())?.pop().unwrap_or(0))
    }
}
