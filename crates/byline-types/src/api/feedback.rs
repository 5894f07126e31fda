//! Feedback on a message or a revision.

use super::{Nothing, Page, Version};
use crate::id::{EntryId, PrincipalId, ResourceId};
use crate::{Timestamp, string_enum};

string_enum! {
    pub enum Rating {
        Up = "up",
        Down = "down",
    }
}

answer! {
    pub struct Feedback {
        /// The entry that records it.
        pub id: EntryId,
        pub resource_id: ResourceId,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub version: Option<Version>,
        pub author_id: PrincipalId,
        pub rating: Rating,
        pub comment: Option<String>,
        pub ts: Timestamp,
    }
}

request! {
    pub struct NewFeedback {
        /// A message, or an artifact.
        pub resource_id: ResourceId,
        /// For an artifact, the revision. The latest, by default.
        pub version: Option<Version>,
        pub rating: Rating,
        pub comment: Option<String>,
    }
}

routes! {
    /// Gives feedback on a message or a revision.
    GIVE_FEEDBACK: Post "/feedback", ((), NewFeedback) -> 201 Feedback;
    /// Takes back the caller's feedback, and all that they gave earlier on the same thing.
    WITHDRAW_FEEDBACK: Delete "/feedback/{id}", (EntryId, Nothing) -> 204 ();
    /// Lists the feedback on a message, or on an artifact's revisions.
    LIST_FEEDBACK: Get "/feedback", ((), super::ResourceQuery) -> 200 Page<Feedback>;
}
