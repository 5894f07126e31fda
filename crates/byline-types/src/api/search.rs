//! Full-text search.

use super::Page;
use crate::id::{ArtifactId, EntryId, PrincipalId, ThreadId};
use crate::{Timestamp, string_enum};

string_enum! {
    pub open enum HitKind {
        Message = "message",
        Thread = "thread",
        Artifact = "artifact",
    }
}

answer! {
    pub struct Hit {
        pub kind: HitKind,
        /// The thread's title or the artifact's name.
        pub title: String,
        /// Plain text around the first match.
        pub snippet: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub thread_id: Option<ThreadId>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub entry_id: Option<EntryId>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub artifact_id: Option<ArtifactId>,
        /// Who wrote the message, or last changed the thread or artifact.
        pub author_id: PrincipalId,
        /// For an imported message, its own date.
        pub ts: Timestamp,
    }
}

request! {
    #[derive(Default)]
    pub struct SearchQuery {
        /// Words that must all occur. One of three letters or more also matches longer words. It
        /// takes `"a phrase"`, `from:name`, `in:title`, and `before:`, `after:` or `on:` with a date.
        #[serde(default)]
        pub q: String,
        pub author_id: Option<PrincipalId>,
        /// Its side threads count too.
        pub thread_id: Option<ThreadId>,
        /// Where the dates in `q` are meant, such as `Europe/Berlin`. UTC by default.
        pub time_zone: Option<String>,
        pub since: Option<Timestamp>,
        pub until: Option<Timestamp>,
        pub after: Option<String>,
        pub limit: Option<usize>,
    }
}

routes! {
    /// Searches the messages, thread titles and artifacts that the caller may read, newest first.
    SEARCH: Get "/search", ((), SearchQuery) -> 200 Page<Hit>;
}
