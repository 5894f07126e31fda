//! Artifacts: creating, reading and editing them.

use std::collections::BTreeSet;

use byline_access::{
    ArtifactFacts, Cascade, Question, ReadAction, Resource, WriteAction, WritePermit,
};
use byline_core::artifact::Change;
use byline_store::tables::{ArtifactRow, PrincipalRow, RevisionRow, ThreadRow};
use byline_types::api::{
    Artifact, ArtifactChange, ArtifactInfo, ArtifactQuery, NewArtifact, NewEdit, Nothing, Page,
    Paging, Restore, Revert, Version, VersionQuery,
};
use byline_types::entry::Fact;
use byline_types::id::{ArtifactId, PrincipalId, ThreadId};

use crate::documents::kinds;
use crate::documents::revisions::{self, Authorship, Draft};
use crate::kernel::facts::{self, WORKSPACE};
use crate::kernel::preparing::Name;
use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing};
use crate::people::{grants, members};

const MOST_REVIEWERS: usize = 50;

/// The thread that a change comes from. It is shown there, so the caller must be a participant.
pub(crate) fn origin(op: &Reading, thread: Option<ThreadId>) -> Result<Option<ThreadRow>> {
    let Some(id) = thread else { return Ok(None) };
    op.authorize(WriteAction::PostMessage, id)?;
    let thread: ThreadRow = op.find(id)?;
    let channel = thread.beside().map(|id| op.tx.require::<ThreadRow>(id)).transpose()?;
    let suggest = thread.suggest || channel.is_some_and(|channel| channel.suggest);
    Ok(Some(ThreadRow { suggest, ..thread }))
}

/// Authorizes a direct change, under the suggest mode of the thread that it comes from.
fn authorize_direct(
    op: &Reading,
    action: WriteAction,
    facts: ArtifactFacts,
    from: Option<&ThreadRow>,
) -> Result<WritePermit> {
    let proposals_only = facts.proposals_only || from.is_some_and(|thread| thread.suggest);
    op.ask(Question::new(action, &Resource::Artifact(ArtifactFacts { proposals_only, ..facts })))
}

pub fn create(op: &Writing, (): (), new: NewArtifact) -> Result<ArtifactInfo> {
    let from = origin(op, new.thread_id)?;
    let name = op.title("name", &new.name)?;
    let mut facts = facts::new_artifact_facts(
        op.tx,
        op.subject.authority(),
        (&new.kind, &name),
        from.as_ref(),
    )?;
    if new.private {
        facts = facts.private_to_its_creator();
    }
    let permit = authorize_direct(op, WriteAction::CreateArtifact, facts, from.as_ref())?;
    let (kind, content) = (new.kind.clone(), new.content);
    let drafting = move |op: &Reading| {
        Draft::first(op.tx, &kind, &kinds::format_of(&kind).to_text(op.masked(content)?)?)
    };
    let draft = op.prepared(Name::of("first version"), drafting, |_| Ok(true))?;
    let row = ArtifactRow { private: new.private, ..new_row(new.kind, name, op.principal().id) };
    let authorship =
        Authorship { imported: new.imported, ..Authorship::of_caller(op, new.thread_id) };
    insert(op, &permit, row, &draft, &authorship)
}

pub(crate) fn new_row(kind: String, name: String, created_by: PrincipalId) -> ArtifactRow {
    ArtifactRow {
        id: fresh_id(),
        kind,
        name,
        private: false,
        archived: false,
        reviewers: Vec::new(),
        created_by,
    }
}

/// Stores a new artifact. One from a private thread is private to that thread's members.
pub(crate) fn insert(
    op: &Writing,
    permit: &WritePermit,
    mut row: ArtifactRow,
    draft: &Draft,
    authorship: &Authorship,
) -> Result<ArtifactInfo> {
    let from: Option<ThreadRow> = authorship.thread.map(|id| op.tx.require(id)).transpose()?;
    let inherits = from.filter(|thread| thread.private && !row.private);
    row.private |= inherits.is_some();
    op.with(permit).insert(&row)?;
    let revision = revisions::add(op, permit, &row, draft, authorship)?;
    let granting = permit.cascade(Cascade::PrivateThingCreated)?;
    if let Some(thread) = inherits {
        grants::copy(op, &granting, thread.root().into(), row.id.into())?;
    } else if row.private {
        grants::give_to_caller(op, &granting, row.id.into())?;
    }
    show(op, row, &revision)
}

pub fn list(op: &Reading, (): (), query: ArtifactQuery) -> Result<Page<ArtifactInfo>> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    let matching =
        ArtifactRow::matching(query.kind, query.archived.or(Some(false))).open_to(op.grantee());
    op.page(matching, &Paging { after: query.after, limit: query.limit }, |row| {
        op.may(ReadAction::ReadArtifacts, row.id)?.then(|| show_latest(op, row)).transpose()
    })
}

pub fn get(op: &Reading, id: ArtifactId, query: VersionQuery) -> Result<Artifact> {
    let row = readable(op, id)?;
    let revision = revisions::find(op.tx, id, query.version)?;
    let content = kinds::format_of(&row.kind).to_value(revisions::text(op.tx, &revision)?)?;
    Ok(Artifact { info: show(op, row, &revision)?, content })
}

pub(crate) fn readable(op: &Reading, id: ArtifactId) -> Result<ArtifactRow> {
    op.authorize(ReadAction::ReadArtifacts, id)?;
    op.find(id)
}

pub fn edit(op: &Writing, id: ArtifactId, mut edit: NewEdit) -> Result<ArtifactInfo> {
    let (row, permit) = editable(op, id, edit.thread_id)?;
    let (format, given) = (kinds::format_of(&row.kind), edit.take_edit());
    let drafting = move |op: &Reading| {
        let change = Change::required(op.masked_edit(given)?)?;
        let base = revisions::base(op.tx, id, edit.base_version)?;
        let text = change.apply(format, &base.text)?;
        Draft::merged(op.tx, base, text)
    };
    let authorship =
        Authorship { imported: edit.imported, ..Authorship::of_caller(op, edit.thread_id) };
    revise(op, &permit, (row, edit.base_version), drafting, &authorship)
}

pub fn restore(op: &Writing, id: ArtifactId, restore: Restore) -> Result<ArtifactInfo> {
    let (row, permit) = editable(op, id, None)?;
    let drafting = move |op: &Reading| {
        let text = revisions::base(op.tx, id, restore.version)?.text;
        Draft::merged(op.tx, revisions::base(op.tx, id, restore.base_version)?, text)
    };
    let authorship =
        Authorship { restored_from: Some(restore.version), ..Authorship::of_caller(op, None) };
    revise(op, &permit, (row, restore.base_version), drafting, &authorship)
}

pub fn revert(op: &Writing, id: ArtifactId, Revert { version }: Revert) -> Result<ArtifactInfo> {
    revert_all(op, id, vec![version])
}

/// Takes back the changes of these versions in one revision, and keeps all others.
pub(crate) fn revert_all(
    op: &Writing,
    id: ArtifactId,
    mut versions: Vec<Version>,
) -> Result<ArtifactInfo> {
    let (row, permit) = editable(op, id, None)?;
    versions.sort();
    if versions.contains(&1) {
        return Err(Error::invalid("version 1 made this artifact; archive it to undo that"));
    }
    let done = reverted(op, id, versions.first().copied().unwrap_or_default())?;
    versions.retain(|version| !done.contains(version));
    if versions.is_empty() {
        return show_latest(op, row);
    }
    let authorship = Authorship { reverts: versions.clone(), ..Authorship::of_caller(op, None) };
    let (name, artifact) = (Name::of(format!("revert in {id}")).changing(Some(id)), row.clone());
    let drafting = move |op: &Reading| Draft::reverting(op.tx, &artifact, &versions);
    let draft = op.prepared(name, drafting, |draft| draft.is_current(op.tx))?;
    let revision = revisions::add(op, &permit, &row, &draft, &authorship)?;
    show(op, row, &revision)
}

fn revise(
    op: &Writing,
    permit: &WritePermit,
    (row, base): (ArtifactRow, Version),
    drafting: impl FnOnce(&Reading) -> Result<Draft> + Send + 'static,
    authorship: &Authorship,
) -> Result<ArtifactInfo> {
    let name = Name::of("change").at(base).changing(Some(row.id));
    let draft = op.prepared(name, drafting, |draft| draft.is_current(op.tx))?;
    let revision = revisions::add(op, permit, &row, &draft, authorship)?;
    show(op, row, &revision)
}

fn editable(
    op: &Reading,
    id: ArtifactId,
    thread: Option<ThreadId>,
) -> Result<(ArtifactRow, WritePermit)> {
    let (row, from) = (op.find::<ArtifactRow>(id)?, origin(op, thread)?);
    let facts = facts::artifact_facts(op.tx, op.subject.authority(), &row)?;
    Ok((row, authorize_direct(op, WriteAction::EditArtifact, facts, from.as_ref())?))
}

pub fn archive(op: &Writing, id: ArtifactId, _: Nothing) -> Result<ArtifactInfo> {
    set_archived(op, id, true)
}

pub fn unarchive(op: &Writing, id: ArtifactId, _: Nothing) -> Result<ArtifactInfo> {
    set_archived(op, id, false)
}

fn set_archived(op: &Writing, id: ArtifactId, archived: bool) -> Result<ArtifactInfo> {
    let permit = op.authorize(WriteAction::ArchiveArtifact, id)?;
    let row = ArtifactRow { archived, ..op.find(id)? };
    op.with(&permit).put(&row)?;
    op.log(&permit, id, Fact::ArtifactArchived { archived })?;
    show_latest(op, row)
}

pub fn change(op: &Writing, id: ArtifactId, change: ArtifactChange) -> Result<ArtifactInfo> {
    let permit = op.authorize(WriteAction::ManageArtifact, id)?;
    let mut row: ArtifactRow = op.find(id)?;
    if let Some(name) = change.name {
        row.name = op.title("name", &name)?;
    }
    if let Some(reviewers) = change.reviewer_ids {
        if reviewers.len() > MOST_REVIEWERS {
            return Err(Error::invalid(format!("an artifact may name {MOST_REVIEWERS} reviewers")));
        }
        for reviewer in reviewers.iter().map(|id| members::grantee(op, *id)) {
            let reviewer = reviewer?;
            if !row.reviewers.contains(&reviewer.id)
                && !facts::can_edit(op.tx, reviewer.id, row.grants_on())?
            {
                return Err(Error::invalid(format!(
                    "{} is not a person who can edit this, or a group with one, and so cannot respond to its proposals",
                    reviewer.name
                )));
            }
        }
        row.reviewers = reviewers;
    }
    save_settings(op, &permit, &mut row)?;
    show_latest(op, row)
}

/// Puts `heir`, if they can edit it, in the place of a reviewer who is leaving. The last reviewer
/// stays named, since an empty list would let any member decide.
pub(crate) fn replace_reviewer(
    op: &Writing,
    permit: &WritePermit,
    id: ArtifactId,
    leaving: PrincipalId,
    heir: Option<PrincipalId>,
) -> Result<()> {
    let mut row: ArtifactRow = op.tx.require(id)?;
    if let Some(heir) = heir
        && facts::can_edit(op.tx, heir, row.grants_on())?
    {
        row.reviewers.push(heir);
    }
    if row.reviewers == [leaving] {
        return Ok(());
    }
    row.reviewers.retain(|reviewer| *reviewer != leaving);
    save_settings(op, permit, &mut row)
}

fn save_settings(op: &Writing, permit: &WritePermit, row: &mut ArtifactRow) -> Result<()> {
    row.reviewers.sort();
    row.reviewers.dedup();
    op.with(permit).put(row)?;
    op.log(
        permit,
        row.id,
        Fact::ArtifactChanged { name: row.name.clone(), reviewer_ids: row.reviewers.clone() },
    )
    .map(drop)
}

pub(crate) fn show_latest(op: &Reading, row: ArtifactRow) -> Result<ArtifactInfo> {
    let head = revisions::find(op.tx, row.id, None)?;
    show(op, row, &head)
}

pub(crate) fn show(op: &Reading, row: ArtifactRow, revision: &RevisionRow) -> Result<ArtifactInfo> {
    let mut reviewer_ids = Vec::new();
    for id in &row.reviewers {
        reviewer_ids.extend(op.tx.require::<PrincipalRow>(*id)?.removed_at.is_none().then_some(id));
    }
    Ok(ArtifactInfo {
        admins_review: facts::none_can_edit(op.tx, &row.reviewers, row.grants_on())?,
        id: row.id,
        kind: row.kind,
        name: row.name,
        version: revision.version,
        private: row.private,
        archived: row.archived,
        reviewer_ids,
        created_by: row.created_by,
        updated_at: revision.ts,
    })
}

/// The versions that stand reverted by those after `after`. A revert can itself be reverted.
pub(crate) fn reverted(
    op: &Reading,
    artifact: ArtifactId,
    after: Version,
) -> Result<BTreeSet<Version>> {
    let mut reverted = BTreeSet::new();
    for revert in op.tx.all(RevisionRow::of(artifact, after).reverting())?.into_iter().rev() {
        if !reverted.contains(&revert.version) {
            reverted.extend(revert.reverts);
        }
    }
    Ok(reverted)
}
