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
