//! Redaction: erasing for good what should never have been written, with its copies.

use super::Version;
use crate::entry::Entry;
use crate::id::{ArtifactId, EntryId, ProposalId, RuleRunId, RunId, TurnId};

answer! {
    /// Where a text was erased.
    pub struct Erasure {
        pub versions: Vec<Version>,
        pub proposal_ids: Vec<ProposalId>,
    }
}

request! {
    #[derive(Default)]
    pub struct Redaction {
        pub reason: Option<String>,
    }

    #[derive(Default)]
    pub struct TextRedaction {
        /// Exactly what to erase: 6 bytes or more. It is not stored.
        pub text: String,
        pub reason: Option<String>,
    }
}

routes! {
    /// Erases an entry's payload for good, and logs that.
    REDACT_ENTRY: Post "/entries/{id}/redact", (EntryId, Redaction) -> 200 Entry;
    /// Erases a text from every version of an artifact, and from its proposals.
    REDACT_ARTIFACT: Post "/artifacts/{id}/redact", (ArtifactId, TextRedaction) -> 200 Erasure;
    /// Erases a text from a proposal and, if it has an artifact, from all of that.
    REDACT_PROPOSAL: Post "/proposals/{id}/redact", (ProposalId, TextRedaction) -> 200 Erasure;
    /// Erases a run's task or command, and the entries that repeat it. An unfinished run is cancelled.
    REDACT_RUN: Post "/runs/{id}/redact", (RunId, Redaction) -> 204 ();
    /// Erases the arguments and results of a turn's tool calls. An unfinished turn is stopped.
    REDACT_TURN: Post "/turns/{id}/redact", (TurnId, Redaction) -> 204 ();
    /// Erases what a rule's run was given, and its steps' outputs. An unfinished run is cancelled.
    REDACT_RULE_RUN: Post "/rule-runs/{id}/redact", (RuleRunId, Redaction) -> 204 ();
}
