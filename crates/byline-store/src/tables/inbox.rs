use std::ops::RangeInclusive;

use byline_types::Timestamp;
use byline_types::api::{ForwardKind, InboxKind, Notify, Order};
use byline_types::id::{CredentialId, PrincipalId, Seq, ThreadId};

use crate::sql::{Query, query, record, text_fields};
use crate::{Result, Tx};

text_fields!(ForwardKind, InboxKind, Notify);

record! {
    MarkRow in "marks" {
        written_by [KeepInbox, FillInboxes; InviteAccepted, MemberRemoved]
        key { person_id: PrincipalId, thread_id: ThreadId }
        read_seq: Seq,
        pinned: bool,
        muted: bool,
        /// `None` until they join or leave. Until then they are in what is private, and what they made.
        joined: Option<bool>,
        notify: Notify,
    }
}

impl MarkRow {
    pub fn blank(person_id: PrincipalId, thread_id: ThreadId) -> Self {
        let (joined, notify) = (None, Notify::default());
        Self { person_id, thread_id, read_seq: 0, pinned: false, muted: false, joined, notify }
    }

    pub fn of(person: PrincipalId) -> Query<Self> {
        query!("person_id = ?", person)
    }

    pub fn on(thread: ThreadId) -> Query<Self> {
        query!("thread_id = ?", thread)
    }

    /// Those of the people who are told of all that is said there.
    pub fn listening_in(thread: ThreadId) -> Query<Self> {
        query!("thread_id = ? AND notify = 'all'", thread)
    }

    /// Those on the threads that someone has pinned, joined or left.
    pub fn chosen_by(person: PrincipalId) -> Query<Self> {
        Self::of(person).and("pinned = ? OR joined IS NOT NULL", Some(true))
    }

    pub fn pinned_by(person: PrincipalId) -> Query<Self> {
        Self::of(person).and("pinned = ?", Some(true))
    }
}

record! {
    /// An inbox item that needs no decision, until its person has seen it.
    NoticeRow in "notices" {
        written_by [KeepInbox, FillInboxes; Redacted, MemberRemoved, MemberDemoted]
        key { person_id: PrincipalId, seq: Seq }
        /// Reading this thread as far takes it out of the inbox.
        thread_id: Option<ThreadId>,
        kind: InboxKind,
    }
}

impl NoticeRow {
    pub fn about(entry: Seq) -> Query<Self> {
        query!("seq = ?", entry)
    }

    /// Those that are meant for the person, and not for all who follow the thread.
    pub fn addressed(person: PrincipalId, thread: ThreadId) -> Query<Self> {
        Self::of(person, Some(thread), None).and("kind <> ?", Some(InboxKind::Message))
    }

    pub fn seen(person: PrincipalId, thread: ThreadId, seqs: RangeInclusive<Seq>) -> Query<Self> {
        Self::of(person, Some(thread), Some(seqs.end() + 1)).and("seq >= ?", Some(*seqs.start()))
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
    /// An inbox item that has yet to be sent: to a device or, if that is empty, to an address.
    ForwardQueueRow in "forwards" {
        written_by [FillInboxes, SendForwards, ForwardInbox; MemberRemoved]
        key { person_id: PrincipalId, seq: Seq, device: String }
        attempts: i64,
        due_at: Timestamp,
    }
}

impl Tx<'_> {
    /// The marks that any of these people have on a thread.
    pub fn marks_of(&self, thread: ThreadId, people: &[PrincipalId]) -> Result<Vec<MarkRow>> {
        let ids: serde_json::Value = people.iter().map(PrincipalId::to_string).collect();
        self.picked(MarkRow::on(thread).and(&self.is_among("person_id", "TEXT"), Some(ids)), Some)
    }

    /// The inbox items that are to be forwarded soonest.
    pub fn next_forwards(&self, most: usize) -> Result<Vec<ForwardQueueRow>> {
        self.select_by(&["due_at", "seq"], Query::every(), Order::Oldest, most)
    }
}

impl ForwardQueueRow {
    pub fn to(person: PrincipalId, device: &str) -> Query<Self> {
        query!("person_id = ? AND device = ?", person, device.to_owned())
    }
}

record! {
    /// The key that signs what is pushed to one person's browsers.
    PushKeyRow in "push_keys" {
        written_by [ForwardInbox, RotateKey; MemberRemoved]
        key { person_id: PrincipalId }
        sealed: Vec<u8>,
    }
}

record! {
    /// A browser's subscription, under a digest of its address.
    PushDeviceRow in "push_devices" {
        written_by [ForwardInbox, SendForwards, RotateKey; MemberRemoved]
        key { id: String }
        person_id: PrincipalId,
        /// It ends with this.
        credential_id: CredentialId,
        origin: String,
        sealed: Vec<u8>,
        created_at: Timestamp,
    }
}

impl PushDeviceRow {
    pub fn of(person: PrincipalId) -> Query<Self> {
        query!("person_id = ?", person)
    }
}
