//! Artifacts: documents and data, each a series of immutable revisions.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::{Nothing, Page, Paging};
use crate::id::{ArtifactId, PrincipalId, ProposalId, ThreadId};
use crate::{Timestamp, string_enum};

/// A revision's number, counted from 1.
pub type Version = i64;

string_enum! {
    /// What to keep at a place that both sides changed.
    pub enum Choice {
        Current = "current",
        Yours = "yours",
        /// The current version's, and then yours.
        Both = "both",
    }
}

answer! {
    /// An artifact, without its content.
    pub struct ArtifactInfo {
        pub id: ArtifactId,
        pub kind: String,
        pub name: String,
        pub version: Version,
        pub private: bool,
        pub archived: bool,
        /// If there are any, only they accept and reject its proposals.
        pub reviewer_ids: Vec<PrincipalId>,
        /// None of its reviewers can decide any longer, so the admins who can edit it do.
        #[serde(default)]
        pub admins_review: bool,
        pub created_by: PrincipalId,
        /// When `version` was made.
        pub updated_at: Timestamp,
    }

    pub struct Artifact {
        #[serde(flatten)]
        pub info: ArtifactInfo,
        /// A string for a text kind, and any JSON for the others.
        pub content: Value,
    }

    /// Who made a version.
    pub struct Revision {
        pub version: Version,
        pub ts: Timestamp,
        pub author_id: PrincipalId,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub acting_for: Option<PrincipalId>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub accepted_by: Option<PrincipalId>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub proposal_id: Option<ProposalId>,
        /// Whether whoever accepted it made edits of their own. Blame gives them those lines.
        pub amended: bool,
        /// The version whose content it brought back.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub restored_from: Option<Version>,
        /// The versions whose changes it took back.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub reverts: Vec<Version>,
        /// Whether an admin has erased some of its text.
        #[serde(default)]
        pub redacted: bool,
    }

    pub struct Diff {
        pub from: Version,
        pub to: Version,
        /// In unified form. JSON is compared as indented text.
        pub diff: String,
    }

    /// Consecutive lines that one revision wrote.
    pub struct BlameSpan {
        /// The number of the first of them, counted from 1.
        pub line: usize,
        pub lines: Vec<String>,
        #[serde(flatten)]
        pub revision: Revision,
    }

    /// A place that both sides changed. A side that has nothing there is left out.
    pub struct Conflict {
        /// In text, the line of the current version.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub line: Option<usize>,
        /// In JSON, a pointer into the current version.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub path: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub base: Option<Value>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub current: Option<Value>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub yours: Option<Value>,
        /// It is a JSON field or item, which has room for one value, so both cannot be kept.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub holds_one: bool,
    }

    /// An edit, merged with what has changed since its base.
    pub struct Merge {
        /// To save `content`, make an edit against this version.
        pub current_version: Version,
        /// At each conflict it has what was chosen, or else your side.
        pub content: Value,
        pub conflicts: Vec<Conflict>,
    }
}

/// `null` is content too, for a JSON kind.
pub(super) fn present<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

/// Declares a request that holds an edit's fields beside its own. They cannot be flattened in,
/// since serde would then stop naming the field that is wrong.
macro_rules! with_edit {
    ($(#[$meta:meta])* pub struct $name:ident { $($fields:tt)* }) => {
        request! {
            $(#[$meta])*
            pub struct $name {
                $($fields)*
                /// The whole new content.
                #[serde(default, deserialize_with = "super::artifact::present", skip_serializing_if = "Option::is_none")]
                pub content: Option<serde_json::Value>,
                /// Replacements, made in order. Each `old` must occur exactly once.
                #[serde(skip_serializing_if = "Option::is_none")]
                pub edits: Option<Vec<$crate::api::Replacement>>,
                /// A JSON Patch (RFC 6902), for a JSON kind.
                #[serde(skip_serializing_if = "Option::is_none")]
                pub patch: Option<Vec<serde_json::Value>>,
            }
        }

        impl $name {
            /// Takes the edit's fields out.
            pub fn take_edit(&mut self) -> $crate::api::Edit {
                $crate::api::Edit { content: self.content.take(), edits: self.edits.take(), patch: self.patch.take() }
            }
        }
    };
}

pub(super) use with_edit;

with_edit! {
    /// One of three ways to say what changes.
    #[derive(Default)]
    pub struct Edit {}
}

with_edit! {
    #[derive(Default)]
    pub struct NewEdit {
        /// The version that the edit was made against. Later ones are merged with it.
        pub base_version: Version,
        /// The thread to show the edit in.
        pub thread_id: Option<ThreadId>,
        /// It was written elsewhere, and sets off no rule.
        #[serde(default)]
        pub imported: bool,
    }
}

request! {
    pub struct Replacement {
        pub old: String,
        pub new: String,
    }

    #[derive(Default)]
    pub struct NewArtifact {
        /// `doc` for Markdown, `data` for JSON, or a kind that an admin has defined.
        pub kind: String,
        pub name: String,
        pub content: Value,
        #[serde(default)]
        pub private: bool,
        /// The thread to show it in. If that is private, so is the artifact, to the same members.
        pub thread_id: Option<ThreadId>,
        /// It was written elsewhere, and sets off no rule.
        #[serde(default)]
        pub imported: bool,
    }

    #[derive(Default)]
    pub struct ArtifactQuery {
        pub kind: Option<String>,
        /// List the archived ones instead.
        pub archived: Option<bool>,
        pub after: Option<String>,
        pub limit: Option<usize>,
    }

    #[derive(Default)]
    pub struct VersionQuery {
        /// The latest, by default.
        pub version: Option<Version>,
    }

    #[derive(Default)]
    pub struct DiffQuery {
        /// The one before `to`, by default. 0 is empty.
        pub from: Option<Version>,
        /// The latest, by default.
        pub to: Option<Version>,
    }

    #[derive(Default)]
    pub struct ArtifactChange {
        pub name: Option<String>,
        pub reviewer_ids: Option<Vec<PrincipalId>>,
    }

    #[derive(Default)]
    pub struct MergeRequest {
        /// The version that `content` was made from.
        pub base_version: Version,
        pub content: Value,
        /// The version to merge it with. The latest, by default.
        pub current_version: Option<Version>,
        /// One for each conflict, in order. They need the `currentVersion` that they were made for.
        #[serde(default)]
        pub choices: Vec<Choice>,
    }

    pub struct Revert {
        /// The revision to undo.
        pub version: Version,
    }

    pub struct Restore {
        /// The version whose content to bring back.
        pub version: Version,
        /// The version that you saw. Later edits are kept, as for any edit.
        pub base_version: Version,
    }
}

routes! {
    /// Creates an artifact.
    CREATE_ARTIFACT: Post "/artifacts", ((), NewArtifact) -> 201 ArtifactInfo;
    /// Lists the artifacts that the caller may read.
    LIST_ARTIFACTS: Get "/artifacts", ((), ArtifactQuery) -> 200 Page<ArtifactInfo>;
    /// Reads an artifact.
    GET_ARTIFACT: Get "/artifacts/{id}", (ArtifactId, VersionQuery) -> 200 Artifact;
    /// Renames an artifact, or names its reviewers.
    CHANGE_ARTIFACT: Patch "/artifacts/{id}", (ArtifactId, ArtifactChange) -> 200 ArtifactInfo;
    /// Makes a revision. A stale edit is merged if it is clean, and otherwise answers 409.
    EDIT_ARTIFACT: Post "/artifacts/{id}/edits", (ArtifactId, NewEdit) -> 201 ArtifactInfo;
    /// Merges an edit with the changes since its base, and lists where they clash. It writes nothing.
    MERGE_ARTIFACT: Post "/artifacts/{id}/merge", (ArtifactId, MergeRequest) -> 200 Merge;
    /// Makes a revision with an earlier one's content.
    RESTORE_ARTIFACT: Post "/artifacts/{id}/restore", (ArtifactId, Restore) -> 201 ArtifactInfo;
    /// Makes a revision that undoes one earlier revision and keeps the rest, or answers 409.
    REVERT_ARTIFACT: Post "/artifacts/{id}/revert", (ArtifactId, Revert) -> 201 ArtifactInfo;
    /// Takes an artifact out of lists and search, and closes it to edits.
    ARCHIVE_ARTIFACT: Post "/artifacts/{id}/archive", (ArtifactId, Nothing) -> 200 ArtifactInfo;
    /// Brings an archived artifact back.
    UNARCHIVE_ARTIFACT: Post "/artifacts/{id}/unarchive", (ArtifactId, Nothing) -> 200 ArtifactInfo;
    /// Lists an artifact's revisions, oldest first.
    LIST_REVISIONS: Get "/artifacts/{id}/revisions", (ArtifactId, Paging) -> 200 Page<Revision>;
    /// Compares two versions.
    GET_DIFF: Get "/artifacts/{id}/diff", (ArtifactId, DiffQuery) -> 200 Diff;
    /// Says who wrote each line, for whom, and who accepted it. It is always one page.
    GET_BLAME: Get "/artifacts/{id}/blame", (ArtifactId, VersionQuery) -> 200 Page<BlameSpan>;
}
