//! Approvals. Only a person whom one names decides it, once, and before its deadline.

use byline_access::{Question, ReadAction, WriteAction, WritePermit};
use byline_store::Placement;
use byline_store::tables::{ApprovalRow, RuleRunRow};
use byline_types::Timestamp;
use byline_types::api::{
    Approval, ApprovalQuery, ApprovalStatus, Nothing, Page, Paging, Role, Verdict,
};
use byline_types::entry::Fact;
use byline_types::id::{ApprovalId, PrincipalId, ThreadId};

use crate::kernel::facts::WORKSPACE;
use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing, waiting};

pub(crate) fn request(
    op: &Writing,
    run: &RuleRunRow,
    thread_id: ThreadId,
    text: String,
    (approvers, role): (Vec<PrincipalId>, Option<Role>),
    expires_at: Timestamp,
) -> Result<ApprovalId> {
    let (permit, id) = (op.authorize(WriteAction::PostMessage, thread_id)?, fresh_id());
    op.with(&permit).insert(&ApprovalRow {
        id,
        status: ApprovalStatus::Pending,
        rule_id: run.rule_id,
        run_id: run.id,
        thread_id,
        entry_id: op.announce(
            &permit,
            thread_id,
            Fact::ApprovalRequested { approval_id: id, text, expires_at },
        )?,
        approvers,
        role,
        expires_at,
        decided_by: None,
        comment: None,
    })?;
    Ok(id)
}

pub fn list(op: &Reading, (): (), query: ApprovalQuery) -> Result<Page<Approval>> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    op.page(
        ApprovalRow::with_status(query.status),
        &Paging { after: query.after, limit: query.limit },
        |row| op.may(ReadAction::Open, row.thread_id)?.then(|| show(op, row)).transpose(),
    )
}

pub fn get(op: &Reading, id: ApprovalId, _: Nothing) -> Result<Approval> {
    let row: ApprovalRow = op.find(id)?;
    op.authorize(ReadAction::Open, row.thread_id)?;
    show(op, row)
}

pub fn approve(op: &Writing, id: ApprovalId, verdict: Verdict) -> Result<Approval> {
    decide(op, id, ApprovalStatus::Approved, verdict)
}

pub fn reject(op: &Writing, id: ApprovalId, verdict: Verdict) -> Result<Approval> {
    decide(op, id, ApprovalStatus::Rejected, verdict)
}

fn authorize(op: &Reading, row: &ApprovalRow) -> Result<WritePermit> {
    let person = op.principal();
    let approver =
        row.approvers.contains(&person.id) || (row.role.is_some() && person.role >= row.role);
    op.ask(Question {
        approver,
        ..Question::new(WriteAction::RespondToApproval, &op.resource(row.thread_id)?)
    })
}

/// The deadline binds from the moment that it passes, whether or not the run has noticed.
fn status(op: &Reading, row: &ApprovalRow) -> ApprovalStatus {
    let is_late = row.status == ApprovalStatus::Pending && row.expires_at <= op.now();
    if is_late { ApprovalStatus::Expired } else { row.status }
}

fn decide(
    op: &Writing,
    id: ApprovalId,
    decision: ApprovalStatus,
    verdict: Verdict,
) -> Result<Approval> {
    let row: ApprovalRow = op.find(id)?;
    let permit = authorize(op, &row)?;
    match status(op, &row) {
        ApprovalStatus::Pending => {}
        ApprovalStatus::Expired => {
            return Err(Error::conflict(
                "approval_expired",
                format!("this approval expired at {}", row.expires_at),
            ));
        }
        status => {
            return Err(Error::conflict("approval_closed", format!("this was already {status}")));
        }
    }
    let row = ApprovalRow {
        decided_by: Some(op.author()),
        comment: op.remark("comment", verdict.comment)?,
        ..row
    };
    let row = close(op, &permit, row, decision)?;
    waiting::wake(op, &permit, id)?;
    show(op, row)
}

/// Closes an approval, unless it already is.
pub(crate) fn close(
    op: &Writing,
    permit: &WritePermit,
    row: ApprovalRow,
    status: ApprovalStatus,
) -> Result<ApprovalRow> {
    if row.status != ApprovalStatus::Pending {
        return Ok(row);
    }
    let row = ApprovalRow { status, ..row };
    op.with(permit).put(&row)?;
    let placement =
        Placement { thread: Some(row.thread_id), about: None, cause: Some(row.entry_id) };
    let closed = Fact::ApprovalClosed { approval_id: row.id, status, comment: row.comment.clone() };
    op.with(permit).append(placement, closed.into())?;
    Ok(row)
}

pub(crate) fn show(op: &Reading, row: ApprovalRow) -> Result<Approval> {
    let asking = op.tx.entry(row.entry_id)?.ok_or(Error::NotFound)?.parse()?;
    let status = status(op, &row);
    Ok(Approval {
        may_decide: status == ApprovalStatus::Pending && authorize(op, &row).is_ok(),
        id: row.id,
        status,
        rule_id: row.rule_id,
        run_id: row.run_id,
        thread_id: row.thread_id,
        entry_id: row.entry_id,
        text: asking.payload.text().unwrap_or_default().into(),
        approver_ids: row.approvers,
        role: row.role,
        expires_at: row.expires_at,
        decided_by: row.decided_by,
    })
}
