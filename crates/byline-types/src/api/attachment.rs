//! Files in threads.

use super::Nothing;
use crate::id::{AttachmentId, PrincipalId, ThreadId};

answer! {
    pub struct Attachment {
        pub id: AttachmentId,
        pub thread_id: ThreadId,
        pub author_id: PrincipalId,
        pub name: String,
        /// Read from the content: a kind of image, or else `application/octet-stream`.
        pub media_type: String,
        pub bytes: usize,
    }
}

request! {
    pub struct AttachmentName {
        pub name: String,
    }
}

/// Takes a file as the body of a POST, and an [`AttachmentName`] as the query.
pub const ATTACH_PATH: &str = "/threads/{id}/attachments";
pub const ATTACHMENT_CONTENT_PATH: &str = "/attachments/{id}/content";

routes! {
    /// Describes an attached file.
    GET_ATTACHMENT: Get "/attachments/{id}", (AttachmentId, Nothing) -> 200 Attachment;
}
