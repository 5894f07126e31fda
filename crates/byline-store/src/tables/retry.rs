//! What lets a repeated request be recognized.

use byline_core::hash_chain::Hash;
use byline_types::Timestamp;
use byline_types::id::{CredentialId, ThreadId};

use crate::sql::{Query, query, record};

record! {
    /// The outcome of a request that carried an `Idempotency-Key`.
    ReplayRow in "replays" {
        written_by [Prune; OutcomeKept, Redacted]
        key { credential_id: CredentialId, label: String }
        fingerprint: Hash,
        outcome: String,
        expires_at: Timestamp,
    }
}

impl ReplayRow {
    pub fn expired(now: Timestamp) -> Query<Self> {
        query!("expires_at <= ?", now)
    }
}

record! {
    /// How far one of a writer's idempotent producers has come in a thread.
    ProducerRow in "producers" {
        written_by [PostMessage, Record]
        belongs_to [thread_id]
        key { thread_id: ThreadId, writer: String, label: String }
        epoch: i64,
        seq: i64,
    }
}

record! {
    /// A writer's latest `Stream-Seq` in a thread.
    StreamSeqRow in "stream_seqs" {
        written_by [PostMessage, Record]
        belongs_to [thread_id]
        key { thread_id: ThreadId, writer: String }
        latest: String,
    }
}
