//! Proposals: changes that wait for a person's decision.

use serde_json::Value;

use super::artifact::with_edit;
use super::{Audience, Nothing, Page, Version};
use crate::id::{ArtifactId, PrincipalId, ProposalId, ThreadId};
use crate::{Timestamp, string_enum};

string_enum! {
    pub open enum ProposalStatus {
        Pending = "pending",
        Accepted = "accepted",
        Rejected = "rejected",
        Withdrawn = "withdrawn",
        Superseded = "superseded",
    }
}

answer! {
    pub struct Proposal {
        pub id: ProposalId,
        pub status: ProposalStatus,
        pub author_id: PrincipalId,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub acting_for: Option<PrincipalId>,
        /// Null for a proposal to create an artifact, until it is accepted.
        pub artifact_id: Option<ArtifactId>,
        pub kind: String,
        pub name: String,
        /// Null for a proposal to create an artifact.
        pub base_version: Option<Version>,
        /// That of a released proposal is only for those who may see its thread.
        pub rationale: Option<String>,
        /// A bot wrote it in a private thread, for something that others read. Only that thread sees it.
        #[serde(default)]
        pub held: bool,
        /// The thread that it came from, if the caller may see that.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub thread_id: Option<ThreadId>,
        pub created_at: Timestamp,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub decided_by: Option<PrincipalId>,
        /// Why it was rejected, or why it was withdrawn if nobody chose that.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub reason: Option<String>,
        /// The artifact's version once it was accepted.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub version: Option<Version>,
        /// It was accepted when the artifact already said the same, so `version` is not its own.
        #[serde(default)]
        pub changed_nothing: bool,
        /// Whoever accepted it made edits of their own.
        #[serde(default)]
        pub amended: bool,
    }

    /// What accepting a proposed rule would install.
    pub struct Installation {
        /// The proposed text, with what has been changed in the installed rule since.
        pub source: String,
        /// The installed rule's version, or 0 if there is none.
        pub rule_version: i64,
        /// From the installed text to `source`, in unified form.
        pub diff: String,
        /// The proposal clashes with a change since, and `source` undoes that. Accepting it then
        /// needs `source` or another text as `content`, and `ruleVersion`.
        pub clashes: bool,
    }

    pub struct ProposalDetail {
        #[serde(flatten)]
        pub proposal: Proposal,
        /// The content as proposed, before any merge.
        pub content: Value,
        /// From the base version to `content`, in unified form.
        pub diff: String,
        /// Once it is accepted: what its version changed, with any edits of the accepter's.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub accepted_diff: Option<String>,
        /// Whether the caller has the right to accept it.
        pub may_accept: bool,
        /// While it is held: who cannot see it yet, and will once it is released or accepted.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub discloses_to: Option<Audience>,
        /// Whether it is held, and the caller has the right to release it.
        #[serde(default)]
        pub may_release: bool,
        /// For a rule, while it is pending.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub installs: Option<Installation>,
        /// For a rule: of the text that it installs. Accepting it needs this.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub digest: Option<String>,
        /// For a rule: what it would be allowed to do, and its mistakes.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub rule: Option<super::RuleCheck>,
    }
}

with_edit! {
    /// To edit, give `artifactId`, `baseVersion` and an edit. To create, give `kind`, `name` and `content`.
    #[derive(Default)]
    pub struct NewProposal {
        pub artifact_id: Option<ArtifactId>,
        pub base_version: Option<Version>,
        pub kind: Option<String>,
        pub name: Option<String>,
        pub rationale: Option<String>,
        /// The thread to show it in.
        pub thread_id: Option<ThreadId>,
        /// A pending proposal of your own that this one replaces.
        pub supersedes: Option<ProposalId>,
    }
}

with_edit! {
    /// Empty to accept as proposed. An edit here applies to the proposed content.
    #[derive(Default)]
    pub struct Acceptance {
        /// To resolve a conflict: the edit then applies to this version, in place of the proposal.
        pub base_version: Option<Version>,
        /// For a rule: the SHA-256, in hexadecimal, of the text that you saw and are installing.
        pub digest: Option<String>,
        /// For a rule: the installed version whose changes your `content` already takes into account.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub rule_version: Option<i64>,
    }
}

request! {
    #[derive(Default)]
    pub struct Rejection {
        pub reason: Option<String>,
    }

    #[derive(Default)]
    pub struct ProposalQuery {
        pub status: Option<ProposalStatus>,
        pub artifact_id: Option<ArtifactId>,
        pub after: Option<String>,
        pub limit: Option<usize>,
    }
}

routes! {
    /// Proposes to create or edit an artifact.
    CREATE_PROPOSAL: Post "/proposals", ((), NewProposal) -> 201 Proposal;
    /// Lists the proposals that the caller may see, oldest first.
    LIST_PROPOSALS: Get "/proposals", ((), ProposalQuery) -> 200 Page<Proposal>;
    /// Shows a proposal, with its content and diff.
    GET_PROPOSAL: Get "/proposals/{id}", (ProposalId, Nothing) -> 200 ProposalDetail;
    /// Accepts a proposal, merging it with any edits made since its base.
    ACCEPT_PROPOSAL: Post "/proposals/{id}/accept", (ProposalId, Acceptance) -> 200 Proposal;
    /// Makes a held proposal an ordinary one. That discloses its change, and not its rationale or thread.
    RELEASE_PROPOSAL: Post "/proposals/{id}/release", (ProposalId, Nothing) -> 200 Proposal;
    /// Rejects a proposal.
    REJECT_PROPOSAL: Post "/proposals/{id}/reject", (ProposalId, Rejection) -> 200 Proposal;
    /// Withdraws a proposal that the caller wrote, or that was written for them.
    WITHDRAW_PROPOSAL: Post "/proposals/{id}/withdraw", (ProposalId, Nothing) -> 200 Proposal;
}
