//! Leaves out of a query the private things that a principal has no grant on. That only spares the
//! gate its questions: it is still asked about each row that is left.

use byline_types::id::PrincipalId;

use super::{ArtifactRow, ProposalRow, ThreadRow};
use crate::sql::{Query, Record, query};

/// A table whose rows may be private.
pub trait Private: Record {
    /// A condition with two parameters, which are both the principal.
    fn open_to() -> String;
}

fn has_grant(table: &str, on: &str) -> String {
    format!(
        "EXISTS (SELECT 1 FROM grants g WHERE g.workspace = {table}.workspace AND g.resource_id = {on} \
         AND (g.principal_id = ? OR g.principal_id IN (SELECT group_id FROM group_places p \
           WHERE p.workspace = g.workspace AND p.person_id = ? AND p.is_member = 1)))"
    )
}

impl Private for ThreadRow {
    fn open_to() -> String {
        let root = "CASE WHEN threads.ancestors = '[]' THEN threads.id \
                    ELSE substr(threads.ancestors, 3, length(threads.id)) END";
        format!("private = 0 OR {}", has_grant("threads", root))
    }
}

impl Private for ArtifactRow {
    fn open_to() -> String {
        format!("private = 0 OR {}", has_grant("artifacts", "artifacts.id"))
    }
}

impl Private for ProposalRow {
    fn open_to() -> String {
        format!(
            "artifact_id IS NULL OR EXISTS (SELECT 1 FROM artifacts \
             WHERE artifacts.workspace = proposals.workspace AND artifacts.id = proposals.artifact_id AND ({}))",
            ArtifactRow::open_to()
        )
    }
}

impl<R: Private> Query<R> {
    /// With `None`, it leaves nothing out.
    pub fn open_to(self, principal: Option<PrincipalId>) -> Self {
        let Some(principal) = principal else { return self };
        self.also(query!(&R::open_to(), principal, principal))
    }
}
