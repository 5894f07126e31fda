//! Waiting for a person, as a rule's step and a turn's call both do. Only someone whom an approval
//! names decides it, once, and before its deadline.

use byline_access::{Actor, WritePermit};
use byline_store::Placement;
use byline_store::tables::{ApprovalRow, CallRow, ThreadRow};
use byline_types::Timestamp;
use byline_types::api::{ApprovalStatus, Role};
use byline_types::entry::Fact;
use byline_types::id::{ApprovalId, PrincipalId, ResourceId, ThreadId};

use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing, facts, waiting};

pub(crate) struct NewApproval {
    /// The rule's run, or the turn.
    pub waiter_id: ResourceId,
    pub thread_id: ThreadId,
    /// Any one of these decides, or anyone with `role` or above.
    pub approvers: Vec<PrincipalId>,
    pub role: Option<Role>,
    pub expires_at: Timestamp,
}

/// `asking` is the fact that the thread is shown.
pub(crate) fn request(
    op: &Writing,
    permit: &WritePermit,
    NewApproval { waiter_id, thread_id, approvers, role, expires_at }: NewApproval,
    asking: impl FnOnce(ApprovalId) -> Fact,
) -> Result<ApprovalId> {
    let id = fresh_id();
    op.with(permit).insert(&ApprovalRow {
        id,
        status: ApprovalStatus::Pending,
        principal_id: op.principal().id,
        waiter_id,
        thread_id,
        entry_id: op.announce(permit, thread_id, asking(id))?,
        approvers,
        role,
        expires_at,
        decided_by: None,
        comment: None,
    })?;
    Ok(id)
}

pub(crate) fn names(op: &Reading, row: &ApprovalRow, person: &Actor) -> Result<bool> {
    Ok(row.approvers.contains(&person.id)
        || (row.role.is_some() && person.role >= row.role)
        || (person.role >= Some(Role::Admin) && falls_to_admins(op, row)?))
}

/// Whether a rule asks only people who can no longer answer. A call is its asker's alone.
pub(crate) fn falls_to_admins(op: &Reading, row: &ApprovalRow) -> Result<bool> {
    if row.role.is_some() || !matches!(row.waiter_id, ResourceId::RuleRun(_)) {
        return Ok(false);
    }
    let thread: ThreadRow = op.tx.require(row.thread_id)?;
    facts::none_can_edit(op.tx, &row.approvers, thread.grants_on())
}

/// The deadline binds from the moment that it passes, whether or not the waiter has noticed.
pub(crate) fn status(op: &Reading, row: &ApprovalRow) -> ApprovalStatus {
    let is_late = row.status == ApprovalStatus::Pending && row.expires_at <= op.now();
    if is_late { ApprovalStatus::Expired } else { row.status }
}

/// Stores a person's decision, and lets the waiter go on.
pub(crate) fn decide(
    op: &Writing,
    permit: &WritePermit,
    row: ApprovalRow,
    decision: ApprovalStatus,
    comment: Option<String>,
) -> Result<ApprovalRow> {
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
    let row =
        close(op, permit, ApprovalRow { decided_by: Some(op.author()), comment, ..row }, decision)?;
    waiting::wake(op, permit, row.id)?;
    Ok(row)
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
    let comment = row.comment.clone();
    let closed = match op.tx.get::<CallRow>(row.id)? {
        Some(call) => Fact::CallClosed { call_id: row.id, status, always: call.always, comment },
        None => Fact::ApprovalClosed { approval_id: row.id, status, comment },
    };
    let placement =
        Placement { thread: Some(row.thread_id), about: None, cause: Some(row.entry_id) };
    op.with(permit).append(placement, closed.into())?;
    Ok(row)
}
