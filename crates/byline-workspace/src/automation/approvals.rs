//! The approvals that rules' steps wait for, as people see and decide them.

use byline_access::{Question, ReadAction, WriteAction, WritePermit};
use byline_store::tables::ApprovalRow;
use byline_types::api::{Approval, ApprovalQuery, ApprovalStatus, Nothing, Page, Paging, Verdict};
use byline_types::entry::EntryKind;
use byline_types::id::{ApprovalId, ResourceId, RuleRunId};

use crate::conversation::approvals;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result, Writing};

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
    decide(op, id, ApprovalStatus::Approved, verdict)
}

pub fn reject(op: &Writing, id: ApprovalId, verdict: Verdict) -> Result<Approval> {
    decide(op, id, ApprovalStatus::Rejected, verdict)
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
    op.ask(Question {
        approver: approvals::names(op, row, op.principal())?,
        ..Question::new(WriteAction::RespondToApproval, &op.resource(row.thread_id)?)
    })
}

fn decide(
    op: &Writing,
    id: ApprovalId,
    decision: ApprovalStatus,
    verdict: Verdict,
) -> Result<Approval> {
    let row = find(op, id)?;
    let (permit, comment) = (authorize(op, &row)?, op.remark("comment", verdict.comment)?);
    let asking = op.tx.entry(row.entry_id)?.ok_or(Error::NotFound)?;
    if decision == ApprovalStatus::Approved && asking.kind() == EntryKind::Erased {
        let message = "this approval's text has been redacted, so it can only be rejected";
        return Err(Error::conflict("redacted", message));
    }
    show(op, approvals::decide(op, &permit, row, decision, comment)?)
}

pub(crate) fn show(op: &Reading, row: ApprovalRow) -> Result<Approval> {
    let asking = op.tx.entry(row.entry_id)?.ok_or(Error::NotFound)?.parse()?;
    let status = approvals::status(op, &row);
    Ok(Approval {
        may_decide: status == ApprovalStatus::Pending && authorize(op, &row).is_ok(),
        admins_decide: status == ApprovalStatus::Pending && approvals::falls_to_admins(op, &row)?,
        id: row.id,
        status,
        rule_id: row.principal_id,
        run_id: run_of(&row)?,
        thread_id: row.thread_id,
        entry_id: row.entry_id,
        text: asking.payload.text().unwrap_or_default().into(),
        approver_ids: row.approvers,
        role: row.role,
        expires_at: row.expires_at,
        decided_by: row.decided_by,
    })
}
