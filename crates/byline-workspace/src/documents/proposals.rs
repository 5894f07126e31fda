//! Proposals: a change that one principal writes and a person decides on.

use byline_access::{ReadAction, WriteAction, WritePermit};
use byline_core::artifact::{Change, Delta, rebuild, unified_diff};
use byline_core::authority::Authority;
use byline_core::rule;
use byline_store::tables::{ArtifactRow, ProposalRow, ProposalTextRow, RevisionRow};
use byline_store::{Placement, Tx};
use byline_types::api::{
    Acceptance, DiffQuery, Edit, Installation, NewProposal, Nothing, Page, Paging, Proposal,
    ProposalDetail, ProposalQuery, ProposalStatus, Rejection, Version,
};
use byline_types::entry::Fact;
use byline_types::id::{ArtifactId, PrincipalId, ProposalId};

use crate::documents::kinds::{self, RULE};
use crate::documents::revisions::{self, Authorship, Draft};
use crate::documents::{artifacts, held, rule_review};
use crate::kernel::facts::{self, WORKSPACE};
use crate::kernel::preparing::Name;
use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing};

pub fn create(op: &Writing, (): (), mut new: NewProposal) -> Result<Proposal> {
    let edit = new.take_edit();
    let from = artifacts::origin(op, new.thread_id)?;
    let authority = op.subject.authority();
    let ((permit, confined), kind, name, base) =
        match (new.artifact_id, new.base_version, new.kind, new.name) {
            (Some(id), Some(version), None, None) => {
                let artifact: ArtifactRow = op.find(id)?;
                let allowed =
                    held::authorize(op, facts::artifact_facts(op.tx, authority, &artifact)?)?;
                revisions::check_not_archived(&artifact)?;
                (allowed, artifact.kind, artifact.name, Some((id, version)))
            }
            (None, None, Some(kind), Some(name)) if edit.content.is_some() => {
                let name = op.title("name", &name)?;
                let facts =
                    facts::new_artifact_facts(op.tx, authority, (&kind, &name), from.as_ref())?;
                (held::authorize(op, facts)?, kind, name, None)
            }
            _ => {
                return Err(Error::invalid(
                    "give artifactId and baseVersion to edit, or kind, name and content to create",
                ));
            }
        };
    let of_kind = kind.clone();
    let comparing = move |op: &Reading| proposed_delta(op, &of_kind, base, edit);
    let delta = op.prepared(
        Name::of("proposal").at(base.map_or(0, |(_, version)| version)),
        comparing,
        |_| Ok(true),
    )?;
    if let Some(old) = new.supersedes {
        supersede(op, old)?;
    }

    let (id, stamp) = (fresh_id(), op.subject.stamp());
    let opened = Fact::ProposalOpened { proposal_id: id, name: name.clone() };
    let row = ProposalRow {
        id,
        status: ProposalStatus::Pending,
        artifact_id: new.artifact_id,
        base_version: new.base_version.unwrap_or(0),
        kind,
        name,
        author_id: stamp.author_id,
        acting_for: stamp.acting_for,
        thread_id: new.thread_id,
        rationale: op.remark("rationale", new.rationale)?,
        opened_by: op.log_at(&permit, new.thread_id, Some(id.into()), opened)?,
        created_at: op.now(),
        decided_by: None,
        reason: None,
        version: None,
        confined,
        released_by: None,
    };
    let Delta { pieces, text: body } = Delta::clone(&delta);
    op.with(&permit).insert(&row)?;
    op.with(&permit).insert(&ProposalTextRow { id, pieces, body })?;
    show(op, row)
}

fn proposed_delta(
    op: &Reading,
    kind: &str,
    from: Option<(ArtifactId, Version)>,
    edit: Edit,
) -> Result<Delta> {
    let base = from.map(|(id, version)| revisions::base(op.tx, id, version)).transpose()?;
    let base = base.map(|base| base.text).unwrap_or_default();
    let text = Change::required(op.masked_edit(edit)?)?.apply(kinds::format_of(kind), &base)?;
    op.tx.make_room(text.len())?;
    kinds::check(op.tx, kind, &text)?;
    if from.is_some() && text == base {
        return Err(Error::invalid("this proposal changes nothing"));
    }
    Ok(Delta::between(&base, &text, revisions::deadline()))
}

fn supersede(op: &Writing, id: ProposalId) -> Result<()> {
    let permit = op.authorize(WriteAction::WithdrawProposal, id)?;
    close(op, &permit, pending(op, id)?, ProposalStatus::Superseded).map(drop)
}

pub fn list(op: &Reading, (): (), query: ProposalQuery) -> Result<Page<Proposal>> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    let matching = ProposalRow::matching(query.status, query.artifact_id).open_to(op.grantee());
    op.page(matching, &Paging { after: query.after, limit: query.limit }, |row| {
        op.may(ReadAction::ReadArtifacts, row.id)?.then(|| show(op, row)).transpose()
    })
}

pub fn get(op: &Reading, id: ProposalId, _: Nothing) -> Result<ProposalDetail> {
    op.authorize(ReadAction::ReadArtifacts, id)?;
    let row: ProposalRow = op.find(id)?;
    let (base, text) = texts(op.tx, &row)?;
    let (is_rule, is_pending) = (row.kind == RULE, row.status == ProposalStatus::Pending);
    let is_held = is_pending && held::is_held(op, &row)?;
    let installs = (is_rule && is_pending && op.may(ReadAction::ListRules, WORKSPACE)?)
        .then(|| rule_review::installation(op, &row, [&base, &text], None))
        .transpose()?;
    let source = installs.as_ref().map_or(&text, |installs| &installs.source);
    let accepted = own_revision(op.tx, &row)?.map(|revision| {
        let query = DiffQuery { from: None, to: Some(revision.version) };
        Ok::<_, Error>(revisions::diff(op.tx, revision.artifact_id, query)?.diff)
    });

    Ok(ProposalDetail {
        digest: is_rule.then(|| rule::digest(source)),
        rule: is_rule.then(|| rule_review::review(op, source)).transpose()?,
        installs,
        accepted_diff: accepted.transpose()?,
        diff: unified_diff(
            (&format!("v{}", row.base_version), &base),
            ("proposed", &text),
            revisions::deadline(),
        ),
        content: kinds::format_of(&row.kind).to_value(text)?,
        may_accept: may_accept(op, &row)?,
        discloses_to: is_held.then(|| held::discloses_to(op, &row)).transpose()?,
        may_release: is_held && op.may(WriteAction::ReleaseProposal, id)?,
        proposal: show(op, row)?,
    })
}

fn may_accept(op: &Reading, row: &ProposalRow) -> Result<bool> {
    let may_install = row.kind != RULE || op.may(WriteAction::ManageRules, WORKSPACE)?;
    Ok(may_install
        && (!held::is_held(op, row)? || op.may(WriteAction::ReleaseProposal, row.id)?)
        && op.may(WriteAction::RespondToProposal, row.id)?
        && op.may(direct_action(row), row.id)?)
}

/// Whether it is the caller's to accept or, while it is held, to release.
pub(crate) fn waits_for_caller(op: &Reading, row: &ProposalRow) -> Result<bool> {
    let may_release = || op.may(WriteAction::ReleaseProposal, row.id);
    Ok(row.status == ProposalStatus::Pending
        && (may_accept(op, row)? || (held::is_held(op, row)? && may_release()?)))
}

/// Whether someone else could accept it or, while it is held, release it.
pub(crate) fn could_decide(op: &Reading, person: PrincipalId, row: &ProposalRow) -> Result<bool> {
    let could = |action| op.would_allow(&Authority::whole(person), action, row.id);
    if held::is_held(op, row)? {
        return could(WriteAction::ReleaseProposal);
    }
    let could_install = row.kind != RULE
        || op.would_allow(&Authority::whole(person), WriteAction::ManageRules, WORKSPACE)?;
    Ok(could_install && could(WriteAction::RespondToProposal)? && could(direct_action(row))?)
}

pub fn release(op: &Writing, id: ProposalId, _: Nothing) -> Result<Proposal> {
    let permit = op.authorize(WriteAction::ReleaseProposal, id)?;
    match pending(op, id)? {
        row if held::is_held(op, &row)? => show(op, held::release(op, &permit, row)?),
        row if row.released_by.is_some() => show(op, row),
        _ => Err(Error::conflict(
            "not_held",
            "this proposal is not held, so there is nothing to release",
        )),
    }
}

/// What accepting a proposal comes to.
struct Accepted {
    draft: Draft,
    /// Whether the accepter gave an edit of their own, and whether the text is then another.
    has_edit: bool,
    amended: bool,
    installs: Option<Installation>,
}

fn work_out(op: &Reading, id: ProposalId, mut acceptance: Acceptance) -> Result<Accepted> {
    let row = pending(op, id)?;
    let amendment = Change::of(op.masked_edit(acceptance.take_edit())?)?;
    let (format, (proposed_from, proposed)) = (kinds::format_of(&row.kind), texts(op.tx, &row)?);
    let edited = row
        .artifact_id
        .map(|id| revisions::base(op.tx, id, acceptance.base_version.unwrap_or(row.base_version)));
    let (base, has_edit) = (edited.transpose()?, amendment.is_some());
    let text = match (amendment, acceptance.base_version, &base) {
        (None, None, _) => proposed.clone(),
        (Some(change), None, _) => change.apply(format, &proposed)?,
        (Some(change), Some(_), Some(base)) => change.apply(format, &base.text)?,
        _ => return Err(Error::invalid("baseVersion goes with an edit that resolves a conflict")),
    };
    let amended = text != proposed || acceptance.base_version.is_some();
    let from = base.as_ref().map_or(&proposed_from, |base| &base.text);
    let installs = (row.kind == RULE)
        .then(|| rule_review::installation(op, &row, [from, &text], acceptance.rule_version))
        .transpose()?;
    let draft = match base {
        Some(base) => Draft::merged(op.tx, base, text)?,
        None => Draft::first(op.tx, &row.kind, &text)?,
    };
    Ok(Accepted { draft, has_edit, amended, installs })
}

/// Accepts a proposal, merging it with any edits made since it was written. If it is a rule's,
/// `install` is given what it installs.
pub(crate) fn accept(
    op: &Writing,
    id: ProposalId,
    acceptance: Acceptance,
    install: impl FnOnce(Installation) -> Result<()>,
) -> Result<Proposal> {
    let permit = op.authorize(WriteAction::RespondToProposal, id)?;
    op.authorize(direct_action(&op.find(id)?), id)?;
    if op.find::<ProposalRow>(id)?.kind == RULE {
        op.authorize(WriteAction::ManageRules, WORKSPACE)?;
    }
    let mut row = pending(op, id)?;
    let releasing =
        held::is_held(op, &row)?.then(|| op.authorize(WriteAction::ReleaseProposal, id));
    let releasing = releasing.transpose()?;

    let accepted = op.prepared(
        Name::of("acceptance").changing(row.artifact_id),
        move |op| work_out(op, id, acceptance),
        |accepted| accepted.draft.is_current(op.tx),
    )?;
    // An amendment may take out what was not to be disclosed, so the proposal then stays held.
    if let Some(releasing) = releasing.filter(|_| !accepted.has_edit) {
        row = held::release(op, &releasing, row)?;
    }
    let authorship = Authorship {
        author: row.author_id,
        acting_for: row.acting_for,
        accepted: Some((id, op.author())),
        amended: accepted.amended,
        ..Authorship::of_caller(op, row.shown_in())
    };
    accepted.installs.clone().map(install).transpose()?;

    let artifact = match row.artifact_id {
        Some(artifact) => {
            let artifact: ArtifactRow = op.tx.require(artifact)?;
            let revision = revisions::add(op, &permit, &artifact, &accepted.draft, &authorship)?;
            artifacts::show(op, artifact, &revision)?
        }
        None => {
            let creator = row.acting_for.unwrap_or(op.author());
            let new = artifacts::new_row(row.kind.clone(), row.name.clone(), creator);
            artifacts::insert(op, &permit, new, &accepted.draft, &authorship)?
        }
    };
    (row.artifact_id, row.version) = (Some(artifact.id), Some(artifact.version));
    show(op, close(op, &permit, row, ProposalStatus::Accepted)?)
}

/// Accepting needs the right to make the same change directly.
fn direct_action(row: &ProposalRow) -> WriteAction {
    if row.base_version == 0 { WriteAction::CreateArtifact } else { WriteAction::EditArtifact }
}

pub fn reject(op: &Writing, id: ProposalId, rejection: Rejection) -> Result<Proposal> {
    let permit = op.authorize(WriteAction::RespondToProposal, id)?;
    let row = ProposalRow { reason: op.remark("reason", rejection.reason)?, ..pending(op, id)? };
    show(op, close(op, &permit, row, ProposalStatus::Rejected)?)
}

pub fn withdraw(op: &Writing, id: ProposalId, _: Nothing) -> Result<Proposal> {
    let permit = op.authorize(WriteAction::WithdrawProposal, id)?;
    show(op, close(op, &permit, pending(op, id)?, ProposalStatus::Withdrawn)?)
}

fn pending(op: &Reading, id: ProposalId) -> Result<ProposalRow> {
    match op.find::<ProposalRow>(id)? {
        row if row.status == ProposalStatus::Pending => Ok(row),
        row => Err(Error::conflict(
            "proposal_closed",
            format!("this proposal was already {}", row.status),
        )),
    }
}

fn close(
    op: &Writing,
    permit: &WritePermit,
    row: ProposalRow,
    status: ProposalStatus,
) -> Result<ProposalRow> {
    save_closed(op, permit, ProposalRow { status, decided_by: Some(op.author()), ..row })
}

/// Withdraws the proposal of an author who is being removed, in nobody's name.
pub(crate) fn orphan(op: &Writing, permit: &WritePermit, row: ProposalRow) -> Result<()> {
    let (status, reason) = (ProposalStatus::Withdrawn, Some("its author was removed".into()));
    save_closed(op, permit, ProposalRow { status, reason, ..row }).map(drop)
}

fn save_closed(op: &Writing, permit: &WritePermit, row: ProposalRow) -> Result<ProposalRow> {
    let (status, author_removed) = (row.status, row.decided_by.is_none());
    op.with(permit).put(&row)?;
    let (thread, cause) = (row.shown_in(), Some(row.announced_by()));
    let placement = Placement { thread, about: Some(row.id.into()), cause };
    op.with(permit).append(
        placement,
        Fact::ProposalClosed {
            proposal_id: row.id,
            name: row.name.clone(),
            status,
            author_removed,
        }
        .into(),
    )?;
    Ok(row)
}

/// The text of the base version, and the text as proposed.
pub(crate) fn texts(tx: &Tx, row: &ProposalRow) -> Result<(String, String)> {
    let base = match row.artifact_id.filter(|_| row.base_version > 0) {
        Some(artifact) => revisions::base(tx, artifact, row.base_version)?.text,
        None => String::new(),
    };
    let ProposalTextRow { pieces, body, .. } = tx.require(row.id)?;
    tx.make_room(body.len())?;
    let text = rebuild(&base, &[Delta { pieces, text: body }]).ok_or_else(revisions::damaged)?;
    Ok((base, text))
}

/// The revision that accepting it made, if that changed anything.
fn own_revision(tx: &Tx, row: &ProposalRow) -> Result<Option<RevisionRow>> {
    let Some((artifact, version)) = row.artifact_id.zip(row.version) else { return Ok(None) };
    let revision = revisions::find(tx, artifact, Some(version))?;
    Ok((revision.proposal_id == Some(row.id)).then_some(revision))
}

pub(crate) fn show(op: &Reading, row: ProposalRow) -> Result<Proposal> {
    let (thread_id, held) = (op.if_open(row.thread_id)?, held::is_held(op, &row)?);
    let revision = own_revision(op.tx, &row)?;
    Ok(Proposal {
        changed_nothing: row.version.is_some() && revision.is_none(),
        amended: revision.is_some_and(|revision| revision.amended),
        id: row.id,
        status: row.status,
        author_id: row.author_id,
        acting_for: row.acting_for,
        artifact_id: row.artifact_id,
        kind: row.kind,
        name: row.name,
        base_version: Some(row.base_version).filter(|version| *version > 0),
        rationale: row.rationale.filter(|_| row.released_by.is_none() || thread_id.is_some()),
        held,
        thread_id,
        created_at: row.created_at,
        decided_by: row.decided_by,
        reason: row.reason,
        version: row.version,
    })
}
