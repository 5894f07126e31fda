//! Revisions: each is a delta from the one before, with a whole text now and then, so that any
//! version costs about the same to read and only a redaction rewrites one.

use std::time::{Duration, Instant};

use byline_access::WritePermit;
use byline_core::artifact::{Delta, Merged, Piece, merge, rebuild, unified_diff};
use byline_core::hash_chain::{self, Salt};
use byline_store::tables::{ArtifactRow, RevisionRow, RevisionTextRow};
use byline_store::{StoreError, Tx};
use byline_types::api::{Conflict, Diff, DiffQuery, Version};
use byline_types::entry::Fact;
use byline_types::id::{ArtifactId, PrincipalId, ProposalId, ThreadId};
use byline_types::invalid::Quoted;
use serde_json::json;

use crate::documents::kinds;
use crate::kernel::{Error, Reading, Result, Writing};

/// How long one comparison of texts may take.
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
    pub restored_from: Option<Version>,
    pub reverts: Vec<Version>,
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
            restored_from: None,
            reverts: Vec::new(),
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
    tx.make_room(snapshot.body.len())?;
    let deltas: Vec<_> = rows.map(|row| Delta { pieces: row.pieces, text: row.body }).collect();
    rebuild(&snapshot.body, &deltas).ok_or_else(damaged)
}

pub(crate) fn diff(tx: &Tx, id: ArtifactId, query: DiffQuery) -> Result<Diff> {
    let newer = find(tx, id, query.to)?;
    let (from, to) = (query.from.unwrap_or(newer.version - 1), newer.version);
    let old = if from == 0 { String::new() } else { base(tx, id, from)?.text };
    let new = self::text(tx, &newer)?;
    let diff = unified_diff((&format!("v{from}"), &old), (&format!("v{to}"), &new), deadline());
    Ok(Diff { from, to, diff })
}

/// Goes through an artifact's versions up to `last`, each with its change from the one before.
pub(crate) fn each_delta(
    tx: &Tx,
    last: &RevisionRow,
    mut each: impl FnMut(&RevisionRow, Delta) -> Result<()>,
) -> Result<()> {
    let mut revisions = tx.all(RevisionRow::of(last.artifact_id, 0))?;
    revisions.retain(|revision| revision.version <= last.version);
    for run in revisions.chunk_by(|one, next| one.snapshot == next.snapshot) {
        let (first, last) = (&run[0], &run[run.len() - 1]);
        let texts =
            tx.all(RevisionTextRow::from_to(first.artifact_id, first.version, last.version))?;
        if texts.len() != run.len() {
            return Err(damaged());
        }
        for (revision, RevisionTextRow { pieces, body, .. }) in run.iter().zip(texts) {
            tx.budget().check().and_then(|()| tx.make_room(body.len()))?;
            let delta = match revision.snapshot == revision.version {
                true => Delta::within(&body, pieces).ok_or_else(damaged)?,
                false => Delta { pieces, text: body },
            };
            each(revision, delta)?;
        }
    }
    Ok(())
}

/// What the log holds of a text. Without the salt, no guess at an erased text can be tested.
pub(crate) fn digest(salt: &Salt, text: &str) -> String {
    hex::encode(hash_chain::digest(salt, text))
}

pub(crate) fn damaged() -> Error {
    StoreError::Corrupt("a delta does not fit the version before it".into()).into()
}

/// How a version's text is stored.
#[derive(Clone)]
pub(crate) struct Encoding {
    snapshot: Version,
    since_snapshot: i64,
    pieces: Vec<Piece>,
    body: String,
}

impl Encoding {
    /// For `text` as the version after `head`.
    pub(crate) fn after(head: Option<&Base>, text: &str) -> Self {
        let version = head.map_or(1, |head| head.revision.version + 1);
        let delta = Delta::between(head.map_or("", |head| &head.text), text, deadline());
        let delta_bytes = (delta.text.len() + 16 * delta.pieces.len()) as i64;
        let run =
            head.map(|head| (head.revision.snapshot, head.revision.since_snapshot + delta_bytes));
        let run = run.filter(|(snapshot, bytes)| {
            version - snapshot <= LONGEST_RUN && *bytes <= text.len() as i64 / 2
        });
        let (snapshot, since_snapshot) = run.unwrap_or((version, 0));
        let body = if run.is_some() { delta.text } else { text.into() };
        Self { snapshot, since_snapshot, pieces: delta.pieces, body }
    }

    /// `revision` says which version it is, and whose.
    pub(crate) fn rows(self, revision: RevisionRow) -> (RevisionRow, RevisionTextRow) {
        let (
            Self { snapshot, since_snapshot, pieces, body },
            RevisionRow { artifact_id, version, .. },
        ) = (self, revision.clone());
        (
            RevisionRow { snapshot, since_snapshot, ..revision },
            RevisionTextRow { artifact_id, version, pieces, body },
        )
    }
}

/// An artifact's next version, worked out on a snapshot.
pub(crate) struct Draft {
    /// The latest version then.
    head: Option<RevisionRow>,
    /// With a salt, and the text's digest. `None` if it is the same as the latest.
    text: Option<(Encoding, Salt, String)>,
}

impl Draft {
    pub(crate) fn first(tx: &Tx, kind: &str, text: &str) -> Result<Self> {
        tx.make_room(text.len())?;
        Self::after(tx, kind, None, text)
    }

    fn after(tx: &Tx, kind: &str, head: Option<Base>, text: &str) -> Result<Self> {
        kinds::check(tx, kind, text)?;
        let salt = rand::random();
        let text = Some((Encoding::after(head.as_ref(), text), salt, digest(&salt, text)));
        Ok(Self { head: head.map(|head| head.revision), text })
    }

    /// For `text`, which was made from `base`, keeping every edit since.
    pub(crate) fn merged(tx: &Tx, base: Base, text: String) -> Result<Self> {
        let artifact: ArtifactRow = tx.require(base.revision.artifact_id)?;
        check_not_archived(&artifact)?;
        tx.make_room(text.len())?;
        let latest = find(tx, artifact.id, None)?;
        let (head, merged) = if latest == base.revision {
            (base, text)
        } else {
            let head = Base { text: self::text(tx, &latest)?, revision: latest };
            let format = kinds::format_of(&artifact.kind);
            let Merged { text: merged, conflicts } =
                merge(format, [&base.text, &head.text, &text], &[], deadline());
            if !conflicts.is_empty() {
                return Err(clash(base.revision.version, head.revision.version, conflicts));
            }
            // Two edits that each fit the limit on size may not fit it together.
            (head, format.to_text(format.to_value(merged)?)?)
        };
        if merged == head.text {
            return Ok(Self { head: Some(head.revision), text: None });
        }
        Self::after(tx, &artifact.kind, Some(head), &merged)
    }

    /// For the latest text without the changes of `versions`, which are in order.
    pub(crate) fn reverting(tx: &Tx, artifact: &ArtifactRow, versions: &[Version]) -> Result<Self> {
        check_not_archived(artifact)?;
        let (format, revision) = (kinds::format_of(&artifact.kind), find(tx, artifact.id, None)?);
        let head = Base { text: text(tx, &revision)?, revision };
        let mut reverted = head.text.clone();
        // Versions that follow each other go as one, so that what they did to each other is no clash.
        for run in versions.chunk_by(|one, next| one + 1 == *next).rev() {
            let (first, last) = (run[0], run[run.len() - 1]);
            let (after, before) = (base(tx, artifact.id, last)?, base(tx, artifact.id, first - 1)?);
            let Merged { text, mut conflicts } =
                merge(format, [&after.text, &reverted, &before.text], &[], deadline());
            if !conflicts.is_empty() {
                let message = format!(
                    "what version {last} of {} changed has been changed again since, so nothing was \
                     undone; edit it by hand",
                    Quoted(&artifact.name)
                );
                conflicts.truncate(CONFLICTS_SHOWN);
                let more = json!({"artifactId": artifact.id, "currentVersion": head.revision.version, "conflicts": conflicts});
                return Err(Error::Conflict { code: "edit_conflict", message, more });
            }
            reverted = text;
        }
        Self::merged(tx, head, format.to_text(format.to_value(reverted)?)?)
    }

    pub(crate) fn is_current(&self, tx: &Tx) -> Result<bool> {
        self.head.as_ref().map_or(Ok(true), |head| Ok(find(tx, head.artifact_id, None)? == *head))
    }
}

fn clash(from: Version, to: Version, mut conflicts: Vec<Conflict>) -> Error {
    let message = format!(
        "this was made against version {from}, and clashes in {} place(s) with what has changed \
         since; make it again against version {to}",
        conflicts.len()
    );
    conflicts.truncate(CONFLICTS_SHOWN);
    let more = json!({"currentVersion": to, "conflicts": conflicts});
    Error::Conflict { code: "edit_conflict", message, more }
}

/// Stores a draft that is current. If it changes nothing, there is no new revision.
pub(crate) fn add(
    op: &Writing,
    permit: &WritePermit,
    artifact: &ArtifactRow,
    Draft { head, text }: &Draft,
    authorship: &Authorship,
) -> Result<RevisionRow> {
    let Some((encoding, salt, digest)) = text.clone() else {
        return head.clone().ok_or_else(damaged);
    };
    let (artifact_id, version) = (artifact.id, head.as_ref().map_or(1, |head| head.version + 1));
    let &Authorship { amended, restored_from, imported, .. } = authorship;
    let proposal_id = authorship.accepted.map(|(proposal, _)| proposal);
    let revision = RevisionRow {
        artifact_id,
        version,
        ts: op.now(),
        author_id: authorship.author,
        acting_for: authorship.acting_for,
        accepted_by: authorship.accepted.map(|(_, person)| person),
        proposal_id,
        amended,
        restored_from,
        reverts: authorship.reverts.clone(),
        redacted: false,
        salt: Some(salt),
        snapshot: version,
        since_snapshot: 0,
    };
    let (revision, stored) = encoding.rows(revision);
    op.with(permit).insert(&revision)?;
    op.with(permit).insert(&stored)?;

    let (name, digest) = (artifact.name.clone(), Some(digest));
    let fact = match head {
        None => Fact::ArtifactCreated {
            artifact_id,
            kind: artifact.kind.clone(),
            name,
            proposal_id,
            imported,
            digest,
        },
        Some(_) => Fact::ArtifactEdited {
            artifact_id,
            name,
            version,
            proposal_id,
            imported,
            restored_from,
            reverts: authorship.reverts.clone(),
            amended,
            digest,
        },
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
