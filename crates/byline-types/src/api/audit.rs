//! The audit view.

use super::{Order, Page};
use crate::entry::{Payload, Stamp};
use crate::id::{EntryId, PrincipalId, Seq, ThreadId};
use crate::{Timestamp, string_enum};

string_enum! {
    pub open enum Outcome {
        Allowed = "allowed",
        Refused = "refused",
    }
}

string_enum! {
    #[derive(Default)]
    pub enum ExportFormat {
        #[default]
        JsonLines = "jsonl",
        Csv = "csv",
    }
}

answer! {
    /// A write, or a refusal with its repeats.
    pub struct AuditItem {
        pub ts: Timestamp,
        pub outcome: Outcome,
        pub action: String,
        #[serde(flatten)]
        pub stamp: Stamp,
        pub resource_id: Option<String>,
        pub thread_id: Option<ThreadId>,
        /// A write's entry.
        pub entry_id: Option<EntryId>,
        pub seq: Option<Seq>,
        pub kind: Option<String>,
        /// The payload of a fact or of a bot's sandbox call, if the caller may see the entry.
        pub fact: Option<Payload>,
        /// The policy that decided a refusal.
        pub policy: Option<String>,
        /// Why it did, in the words that the caller was given. Refusals that 0.1.0 stored have none.
        pub reason: Option<String>,
        /// How many times a refusal happened within its hour, the last of them at `lastAt`.
        pub count: i64,
        pub last_at: Timestamp,
    }
}

request! {
    #[derive(Default)]
    pub struct AuditQuery {
        /// The author, or whom they acted for.
        pub principal_id: Option<PrincipalId>,
        pub action: Option<String>,
        /// What was acted on, or the thread that it happened in.
        pub resource_id: Option<crate::id::ResourceId>,
        pub outcome: Option<Outcome>,
        pub since: Option<Timestamp>,
        pub until: Option<Timestamp>,
        /// `newest` first, by default.
        pub order: Option<Order>,
        /// For an export.
        pub format: Option<ExportFormat>,
        pub after: Option<String>,
        pub limit: Option<usize>,
    }
}

/// Where the whole audit view is streamed, for an [`AuditQuery`].
pub const AUDIT_EXPORT_PATH: &str = "/audit/export";

routes! {
    /// Lists writes and refusals.
    LIST_AUDIT: Get "/audit", ((), AuditQuery) -> 200 Page<AuditItem>;
}
