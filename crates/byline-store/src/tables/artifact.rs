use byline_core::artifact::Piece;
use byline_types::Timestamp;
use byline_types::api::Version;
use byline_types::id::{ArtifactId, PrincipalId, ProposalId};

use crate::sql::{Field, Query, json_fields, query, record};
use crate::{Result, Tx};

json_fields!(Vec<PrincipalId>, Vec<Piece>, serde_json::Value);

record! {
    /// A kind that an admin defined, or a built-in one whose setting they changed.
    KindRow in "kinds", governs_access = true {
        written_by [ManageKinds]
        key { name: String }
        json_schema: Option<serde_json::Value>,
        proposals_only: bool,
    }
}

record! {
    ArtifactRow in "artifacts", governs_access = true {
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
    pub fn matching(kind: Option<String>, archived: Option<bool>) -> Query<Self> {
        Query::every().and("kind = ?", kind).and("archived = ?", archived)
    }

    pub fn called(name: &str) -> Query<Self> {
        query!("lower(name) = lower(?) AND archived = ?", name.to_owned(), false)
    }

    pub fn reviewed_by(reviewer: PrincipalId) -> Query<Self> {
        query!("replace(reviewers, ?, '') <> reviewers", reviewer)
    }
}

record! {
    RevisionRow in "revisions" {
        written_by [CreateArtifact, EditArtifact, RespondToProposal]
        belongs_to [artifact_id]
        key { artifact_id: ArtifactId, version: Version }
        ts: Timestamp,
        author_id: PrincipalId,
        acting_for: Option<PrincipalId>,
        accepted_by: Option<PrincipalId>,
        proposal_id: Option<ProposalId>,
        amended: bool,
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

record! {
    RevisionTextRow in "revision_texts" {
        written_by [CreateArtifact, EditArtifact, RespondToProposal]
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

impl Tx<'_> {
    /// Each version's pieces, from the first up to `last`, without their text.
    pub fn each_revisions_pieces(
        &self,
        artifact: ArtifactId,
        last: Version,
        mut each: impl FnMut(&[Piece]),
    ) -> Result<()> {
        let sql = "SELECT pieces FROM revision_texts \
                   WHERE workspace = ? AND artifact_id = ? AND version <= ? ORDER BY version";
        self.each_row(sql, &[artifact.to_value(), last.to_value()], |mut row| {
            each(&row.take::<Vec<Piece>>()?);
            Ok(std::ops::ControlFlow::Continue(()))
        })
    }
}
