use byline_core::artifact::Piece;
use byline_types::Timestamp;
use byline_types::api::{ProposalStatus, Version};
use byline_types::id::{ArtifactId, EntryId, PrincipalId, ProposalId, ThreadId};

use crate::sql::{Query, record, text_fields};
use crate::{Result, Tx};

text_fields!(ProposalStatus);

record! {
    ProposalRow in "proposals" {
        written_by [
            ProposeChange, RespondToProposal, WithdrawProposal, ReleaseProposal;
            MemberRemoved, Redacted
        ]
        belongs_to [id]
        key { id: ProposalId }
        status: ProposalStatus,
        artifact_id: Option<ArtifactId>,
        /// 0 for a proposal to create.
        base_version: Version,
        kind: String,
        name: String,
        author_id: PrincipalId,
        acting_for: Option<PrincipalId>,
        thread_id: Option<ThreadId>,
        rationale: Option<String>,
        /// The entry that announces it.
        opened_by: EntryId,
        created_at: Timestamp,
        decided_by: Option<PrincipalId>,
        reason: Option<String>,
        version: Option<Version>,
        /// A turn wrote it in a private thread, and only those who can read that see it.
        confined: bool,
        /// If it was held, the entry that made it an ordinary one.
        released_by: Option<EntryId>,
    }
}

impl ProposalRow {
    pub fn matching(status: Option<ProposalStatus>, artifact: Option<ArtifactId>) -> Query<Self> {
        Query::every().and("status = ?", status).and("artifact_id = ?", artifact)
    }

    pub fn pending() -> Query<Self> {
        Self::matching(Some(ProposalStatus::Pending), None)
    }

    /// The entry from which its reviewers know of it.
    pub fn announced_by(&self) -> EntryId {
        self.released_by.unwrap_or(self.opened_by)
    }

    /// The thread that its outcome is shown in. A released one has left its thread behind.
    pub fn shown_in(&self) -> Option<ThreadId> {
        self.thread_id.filter(|_| self.released_by.is_none())
    }
}

impl Tx<'_> {
    /// Each pending proposal, with the entry that announces it.
    pub fn pending_proposals(&self) -> Result<Vec<(ProposalId, EntryId)>> {
        self.pairs("id, COALESCE(released_by, opened_by)", ProposalRow::pending())
    }
}

impl Query<ProposalRow> {
    pub fn by(self, author: PrincipalId) -> Self {
        self.and("author_id = ?", Some(author))
    }

    pub fn of_kind(self, kind: &str) -> Self {
        self.and("kind = ?", Some(kind.to_owned()))
    }
}

record! {
    /// A proposal's content, as a delta from its base version.
    ProposalTextRow in "proposal_texts" {
        written_by [ProposeChange; Redacted]
        key { id: ProposalId }
        pieces: Vec<Piece>,
        body: String,
    }
}
