use byline_core::artifact::Piece;
use byline_core::hash_chain::Salt;
use byline_types::Timestamp;
use byline_types::api::Version;
use byline_types::id::{ArtifactId, PrincipalId, ProposalId, ResourceId};

use crate::sql::{Query, json_fields, query, record};

json_fields!(Vec<PrincipalId>, Vec<Piece>, serde_json::Value);

record! {
    /// A kind that an admin defined, or a built-in one whose setting they changed.
    KindRow in "kinds" {
        written_by [ManageKinds]
        key { name: String }
        json_schema: Option<serde_json::Value>,
        proposals_only: bool,
    }
}

record! {
    ArtifactRow in "artifacts" {
        written_by [
            CreateArtifact, ArchiveArtifact, ManageArtifact, RespondToProposal;
            MemberRemoved
        ]
        belongs_to [id]
        key { id: ArtifactId }
        kind: String,
        name: String,
        private: bool,
        archived: bool,
        reviewers: Vec<PrincipalId>,
        created_by: PrincipalId,
    }
}

impl ArtifactRow {
    /// What the grants that open it are on, if it is private.
    pub fn grants_on(&self) -> Option<ResourceId> {
        self.private.then_some(self.id.into())
    }

    pub fn matching(kind: Option<String>, archived: Option<bool>) -> Query<Self> {
        Query::every().and("kind = ?", kind).and("archived = ?", archived)
    }

    pub fn called(name: &str) -> Query<Self> {
        query!("lower(name) = ? AND archived = ?", name.to_ascii_lowercase(), false)
    }

    pub fn reviewed_by(reviewer: PrincipalId) -> Query<Self> {
        query!("replace(reviewers, ?, '') <> reviewers", reviewer)
    }
}

record! {
    RevisionRow in "revisions" {
        written_by [CreateArtifact, EditArtifact, RespondToProposal; Redacted]
        belongs_to [artifact_id]
        key { artifact_id: ArtifactId, version: Version }
        ts: Timestamp,
        author_id: PrincipalId,
        acting_for: Option<PrincipalId>,
        accepted_by: Option<PrincipalId>,
        proposal_id: Option<ProposalId>,
        amended: bool,
        restored_from: Option<Version>,
        reverts: Vec<Version>,
        redacted: bool,
        /// The log holds a digest of this and the text. What 0.1.0 stored has neither.
        salt: Option<Salt>,
        /// The latest version, up to this one, whose text is stored whole.
        snapshot: Version,
        /// The bytes of the deltas since then.
        since_snapshot: i64,
    }
}

impl RevisionRow {
    pub fn of(artifact: ArtifactId, after: Version) -> Query<Self> {
        query!("artifact_id = ? AND version > ?", artifact, after)
    }
}

impl Query<RevisionRow> {
    pub fn reverting(self) -> Self {
        self.also(query!("reverts <> '[]'"))
    }
}

record! {
    RevisionTextRow in "revision_texts" {
        written_by [CreateArtifact, EditArtifact, RespondToProposal; Redacted]
        belongs_to [artifact_id]
        key { artifact_id: ArtifactId, version: Version }
        pieces: Vec<Piece>,
        /// For a snapshot, the whole text. Otherwise only what is new.
        body: String,
    }
}

impl RevisionTextRow {
    pub fn from_to(artifact: ArtifactId, first: Version, last: Version) -> Query<Self> {
        query!("artifact_id = ? AND version BETWEEN ? AND ?", artifact, first, last)
    }
}
