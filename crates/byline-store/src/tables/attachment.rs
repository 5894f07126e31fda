use byline_types::id::{AttachmentId, PrincipalId, ThreadId};

use crate::sql::{Query, query, record};

record! {
    AttachmentRow in "attachments" {
        written_by [PostMessage; Redacted]
        belongs_to [thread_id]
        key { id: AttachmentId }
        thread_id: ThreadId,
        author_id: PrincipalId,
        name: String,
        media_type: String,
        bytes: u32,
        /// Whose limit it counts toward.
        payer_id: PrincipalId,
    }
}

record! {
    /// The bytes of all the files that count toward a member's limit.
    FileTotalRow in "file_totals" {
        written_by [PostMessage; Redacted]
        key { payer_id: PrincipalId }
        bytes: i64,
    }
}

record! {
    AttachmentBodyRow in "attachment_bodies" {
        written_by [PostMessage; Redacted]
        key { id: AttachmentId }
        body: Vec<u8>,
    }
}

impl AttachmentBodyRow {
    pub fn of(id: AttachmentId) -> Query<Self> {
        query!("id = ?", id)
    }
}
