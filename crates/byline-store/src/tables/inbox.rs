use byline_types::Timestamp;
use byline_types::api::{ForwardKind, Order};
use byline_types::id::{PrincipalId, Seq, ThreadId};

use crate::sql::{Query, query, record, text_fields};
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

    /// Those of the people who have read an entry.
    pub fn past(thread: ThreadId, entry: Seq) -> Query<Self> {
        query!("thread_id = ? AND read_seq >= ?", thread, entry)
    }

    pub fn pinned_by(person: PrincipalId) -> Query<Self> {
        Self::of(person).and("pinned = ?", Some(true))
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

impl Tx<'_> {
    /// The inbox items that are to be forwarded soonest.
    pub fn next_forwards(&self, most: usize) -> Result<Vec<ForwardQueueRow>> {
        self.select_by(&["due_at", "seq"], Query::every(), Order::Oldest, most)
    }
}

impl ForwardQueueRow {
    pub fn to(person: PrincipalId) -> Query<Self> {
        query!("person_id = ?", person)
    }
}
