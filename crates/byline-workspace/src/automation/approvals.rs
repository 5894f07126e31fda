//! The approvals that rules' steps wait for, as people see and decide them.

use std::collections::BTreeMap;

use byline_access::{Question, ReadAction, WriteAction, WritePermit};
use byline_store::StoredEntry;
use byline_store::tables::ApprovalRow;
use byline_types::api::{Approval, ApprovalQuery, ApprovalStatus, Nothing, Page, Paging, Verdict};
use byline_types::entry::{EntryKind, Fact};
use byline_types::id::{ApprovalId, ResourceId, RuleRunId};
use byline_types::invalid::Quoted;

use crate::conversation::approvals::{self, announce};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result, Writing};

type Texts = BTreeMap<String, String>;

pub fn list(op: &Reading, (): (), query: ApprovalQuery) -> Result<Page<Approval>> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    let paging = Paging { after: query.after, limit: query.limit };
    op.page(ApprovalRow::with_status(query.status), &paging, |row| {
        let is_shown = run_of(&row).is_ok() && op.may(ReadAction::Open, row.thread_id)?;
        is_shown.then(|| show(op, row)).transpose()
    })
}

pub fn get(op: &Reading, id: ApprovalId, _: Nothing) -> Result<Approval> {
    let row = find(op, id)?;
    op.authorize(ReadAction::Open, row.thread_id)?;
    show(op, row)
}

pub fn approve(op: &Writing, id: ApprovalId, verdict: Verdict) -> Result<Approval> {
    let mut row = find(op, id)?;
    let (permit, comment) = (authorize(op, &row)?, op.remark("comment", verdict.comment)?);
    let redacted = || {
        let message = "this approval's text has been redacted, so it can only be rejected";
        Error::conflict("redacted", message)
    };
    let texts = current_texts(op, &row)?.ok_or_else(redacted)?;
    approvals::check_pending(op, &row)?;
    if verdict.revision.unwrap_or(0) != row.tally.revision {
        let revision = row.tally.revision;
        let message =
            format!("it has been amended; read it again, and approve revision {revision}");
        return Err(Error::conflict("amended", message));
    }

    row.tally.given = approvals::standing(op, &row)?;
    if let Some(texts) = amended(op, texts, verdict.texts.unwrap_or_default())? {
        let entry = announce(op, &permit, &row, Fact::ApprovalAmended { approval_id: id, texts })?;
        (row.tally.amended_in, row.tally.given) = (Some(entry), Vec::new());
        row.tally.revision += 1;
    }
    let is_new = !row.tally.given.contains(&op.author());
    row.tally.given.extend(is_new.then(|| op.author()));
    let (count, quorum) = (row.tally.given.len(), row.tally.quorum);
    if count >= quorum {
        return show(op, approvals::decide(op, &permit, row, ApprovalStatus::Approved, comment)?);
    }
    if !is_new {
        let message = format!("you have approved this, and {} more must", quorum - count);
        return Err(Error::conflict("already_approved", message));
    }
    op.with(&permit).put(&row)?;
    announce(op, &permit, &row, Fact::ApprovalGiven { approval_id: id, comment, count, quorum })?;
    show(op, row)
}

pub fn reject(op: &Writing, id: ApprovalId, verdict: Verdict) -> Result<Approval> {
    let row = find(op, id)?;
    let (permit, comment) = (authorize(op, &row)?, op.remark("comment", verdict.comment)?);
    if verdict.texts.is_some_and(|texts| !texts.is_empty()) {
        return Err(Error::invalid("texts go only with approving; say why you reject in comment"));
    }
    show(op, approvals::decide(op, &permit, row, ApprovalStatus::Rejected, comment)?)
}

/// All of the texts, if any of `changes` makes one differ.
fn amended(op: &Reading, before: Texts, changes: Texts) -> Result<Option<Texts>> {
    let mut texts = before.clone();
    for (name, text) in changes {
        let unknown =
            || Error::invalid(format!("this approval has no text {} to amend", Quoted(&name)));
        let place = texts.get_mut(&name).ok_or_else(unknown)?;
        *place = op.remark(&name, Some(text))?.unwrap_or_default();
    }
    Ok((texts != before).then_some(texts))
}

/// They are kept only in the log. `None` if they have been redacted, or the question has.
pub(super) fn current_texts(op: &Reading, row: &ApprovalRow) -> Result<Option<Texts>> {
    texts_after(op, row, op.tx.entry(row.entry_id)?.ok_or(Error::NotFound)?)
}

fn texts_after(op: &Reading, row: &ApprovalRow, asking: StoredEntry) -> Result<Option<Texts>> {
    let entry = |id| op.tx.entry(id)?.ok_or(Error::NotFound);
    if asking.kind() == EntryKind::Erased {
        return Ok(None);
    }
    Ok(match row.tally.amended_in.map_or(Ok(asking), entry)?.payload()?.as_fact() {
        Some(Fact::ApprovalRequested { texts, .. } | Fact::ApprovalAmended { texts, .. }) => {
            Some(texts)
        }
        _ => None,
    })
}

/// A turn's approval is a call, which is decided only together with its digest.
fn run_of(row: &ApprovalRow) -> Result<RuleRunId> {
    if let ResourceId::RuleRun(id) = row.waiter_id { Ok(id) } else { Err(Error::NotFound) }
}

fn find(op: &Reading, id: ApprovalId) -> Result<ApprovalRow> {
    let row = op.find(id)?;
    run_of(&row).map(|_| row)
}

fn authorize(op: &Reading, row: &ApprovalRow) -> Result<WritePermit> {
    let asking = op.ask(Question {
        approver: approvals::names(op, row, op.principal())?,
        ..Question::new(WriteAction::RespondToApproval, &op.resource(row.thread_id)?)
    });
    asking.map_err(|mut error| {
        if let Error::Refused(refusal) = &mut error
            && row.tally.excluded.contains(&op.author())
        {
            refusal.reason.text = "you set this run off, so others must decide".into();
        }
        error
    })
}

pub(crate) fn show(op: &Reading, row: ApprovalRow) -> Result<Approval> {
    let asking = op.tx.entry(row.entry_id)?.ok_or(Error::NotFound)?;
    let text = asking.payload()?.text().unwrap_or_default().into();
    let status = approvals::status(op, &row);
    let is_pending = status == ApprovalStatus::Pending;
    let approved_by = match status {
        ApprovalStatus::Pending => approvals::standing(op, &row)?,
        _ => approvals::given(&row),
    };
    let is_awaited = approved_by.len() >= row.tally.quorum || !approved_by.contains(&op.author());
    let admins_decide = is_pending && approvals::falls_to_admins(op, &row)?;
    Ok(Approval {
        may_decide: is_pending && is_awaited && authorize(op, &row).is_ok(),
        admins_decide,
        lacks_approvers: is_pending && approvals::lacks_approvers(op, &row, admins_decide)?,
        texts: texts_after(op, &row, asking)?.unwrap_or_default(),
        approved_by,
        id: row.id,
        status,
        rule_id: row.principal_id,
        run_id: run_of(&row)?,
        thread_id: row.thread_id,
        entry_id: row.entry_id,
        text,
        approver_ids: row.approvers,
        role: row.role,
        expires_at: row.expires_at,
        decided_by: row.decided_by,
        comment: row.comment,
        quorum: row.tally.quorum,
        excluded_ids: row.tally.excluded,
        revision: row.tally.revision,
    })
}
