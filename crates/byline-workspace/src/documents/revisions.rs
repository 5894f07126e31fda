//! Revisions: each is a delta from the one before, with a whole text now and then, so that any
//! version costs about the same to read and none is ever rewritten.

use std::time::{Duration, Instant};

use byline_access::WritePermit;
use byline_core::artifact::{Delta, merge, rebuild};
use byline_store::tables::{ArtifactRow, RevisionRow, RevisionTextRow};
use byline_store::{StoreError, Tx};
use byline_types::api::Version;
use byline_types::entry::Fact;
use byline_types::id::{ArtifactId, PrincipalId, ProposalId, ThreadId};
use serde_json::json;

use crate::documents::kinds;
use crate::kernel::{Error, Reading, Result, Writing};

/// How long one comparison of texts may take. Other writes to the workspace wait meanwhile.
const COMPARING: Duration = Duration::from_millis(300);
/// The most deltas that a read goes through.
const LONGEST_RUN: Version = 250;
/// A 409 shows this many of the conflicts.
const CONFLICTS_SHOWN: usize = 20;

pub(crate) fn deadline() -> Instant {
    Instant::now() + COMPARING
}

/// Whose a revision is, and the thread that it is shown in.
pub(crate) struct Authorship {
    pub author: PrincipalId,
    pub acting_for: Option<PrincipalId>,
    pub accepted: Option<(ProposalId, PrincipalId)>,
    pub amended: bool,
    pub imported: bool,
    pub thread: Option<ThreadId>,
}

impl Authorship {
    pub(crate) fn of_caller(op: &Reading, thread: Option<ThreadId>) -> Self {
        let stamp = op.subject.stamp();
        Self {
            author: stamp.author_id,
            acting_for: stamp.acting_for,
            accepted: None,
            imported: false,
            amended: false,
            thread,
        }
    }
}

/// A revision, with its text.
pub(crate) struct Base {
    pub revision: RevisionRow,
    pub text: String,
}

/// One version, or the latest.
pub(crate) fn find(tx: &Tx, artifact: ArtifactId, version: Option<Version>) -> Result<RevisionRow> {
    let query =
        version.map_or(RevisionRow::of(artifact, 0), |version| RevisionRow::at(artifact, version));
    tx.last(query)?.ok_or_else(|| {
        Error::invalid(format!("this artifact has no version {}", version.unwrap_or(1)))
    })
}

pub(crate) fn base(tx: &Tx, artifact: ArtifactId, version: Version) -> Result<Base> {
    let revision = find(tx, artifact, Some(version))?;
    Ok(Base { text: text(tx, &revision)?, revision })
}

pub(crate) fn text(tx: &Tx, revision: &RevisionRow) -> Result<String> {
    let mut rows = tx
        .all(RevisionTextRow::from_to(revision.artifact_id, revision.snapshot, revision.version))?
        .into_iter();
    let snapshot = rows.next().ok_or_else(damaged)?;
    let deltas: Vec<_> = rows.map(|row| Delta { pieces: row.pieces, text: row.body }).collect();
    rebuild(&snapshot.body, &deltas).ok_or_else(damaged)
}

pub(crate) fn damaged() -> Error {
    StoreError::Corrupt("a delta does not fit the version before it".into()).into()
}

/// Adds `text`, which was made from `base`, keeping every edit since. If that changes nothing,
/// there is no new revision.
pub(crate) fn merge_in(
    op: &Writing,
    permit: &WritePermit,
    artifact: &ArtifactRow,
    base: Base,
    text: &str,
    authorship: &Authorship,
) -> Result<RevisionRow> {
    check_not_archived(artifact)?;
    let latest = find(op.tx, artifact.id, None)?;
    let (head, merged) = if latest == base.revision {
        (base, text.to_owned())
    } else {
        let head = Base { text: self::text(op.tx, &latest)?, revision: latest };
        let format = kinds::format_of(&artifact.kind);
        let merged = merge(format, [&base.text, &head.text, text], deadline()).map_err(|mut conflicts| {
            let (from, to, count) = (base.revision.version, head.revision.version, conflicts.len());
            conflicts.truncate(CONFLICTS_SHOWN);
            Error::Conflict {
                code: "edit_conflict",
                message: format!(
                    "this was made against version {from}, and clashes in {count} place(s) with what \
                     has changed since; make it again against version {to}"
                ),
                more: json!({"currentVersion": to, "conflicts": conflicts}),
            }
        })?;
        // Two edits that each fit the limit on size may not fit it together.
        (head, format.to_text(format.to_value(merged)?)?)
    };
    if merged == head.text {
        return Ok(head.revision);
    }
    add(op, permit, artifact, Some(&head), &merged, authorship)
}

pub(crate) fn add(
    op: &Writing,
    permit: &WritePermit,
    artifact: &ArtifactRow,
    head: Option<&Base>,
    text: &str,
    authorship: &Authorship,
) -> Result<RevisionRow> {
    kinds::check(op.tx, &artifact.kind, text)?;
    let delta = Delta::between(head.map_or("", |head| &head.text), text, deadline());
    let (artifact_id, version) = (artifact.id, head.map_or(1, |head| head.revision.version + 1));
    let delta_bytes = (delta.text.len() + 16 * delta.pieces.len()) as i64;
    let run = head.map(|head| (head.revision.snapshot, head.revision.since_snapshot + delta_bytes));
    let run = run.filter(|(snapshot, bytes)| {
        version - snapshot <= LONGEST_RUN && *bytes <= text.len() as i64 / 2
    });
    let (snapshot, since_snapshot) = run.unwrap_or((version, 0));

    let proposal_id = authorship.accepted.map(|(proposal, _)| proposal);
    let revision = RevisionRow {
        artifact_id,
        version,
        ts: op.now(),
        author_id: authorship.author,
        acting_for: authorship.acting_for,
        accepted_by: authorship.accepted.map(|(_, person)| person),
        proposal_id,
        amended: authorship.amended,
        snapshot,
        since_snapshot,
    };
    let body = if run.is_some() { delta.text } else { text.into() };
    op.with(permit).insert(&revision)?;
    op.with(permit).insert(&RevisionTextRow {
        artifact_id,
        version,
        pieces: delta.pieces,
        body,
    })?;

    let (name, imported) = (artifact.name.clone(), authorship.imported);
    let fact = match head {
        None => Fact::ArtifactCreated {
            artifact_id,
            kind: artifact.kind.clone(),
            name,
            proposal_id,
            imported,
        },
        Some(_) => Fact::ArtifactEdited { artifact_id, name, version, proposal_id, imported },
    };
    // A proposal's own closing is what its thread is shown.
    op.log_at(
        permit,
        authorship.thread.filter(|_| proposal_id.is_none()),
        Some(artifact_id.into()),
        fact,
    )?;
    Ok(revision)
}

pub(crate) fn check_not_archived(row: &ArtifactRow) -> Result<()> {
    if row.archived {
        return Err(Error::conflict("archived", "this artifact is archived; unarchive it first"));
    }
    Ok(())
}
