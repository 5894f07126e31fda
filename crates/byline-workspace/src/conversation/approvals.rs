//! Waiting for a person, as a rule's step and a turn's call both do. Only someone whom an approval
//! names decides it, once, and before its deadline.

use byline_access::{Actor, WritePermit};
use byline_store::Placement;
use byline_store::tables::{ApprovalRow, CallRow, PrincipalRow, Tally, ThreadRow};
use byline_types::Timestamp;
use byline_types::api::{ApprovalStatus, PrincipalKind, Role};
use byline_types::entry::Fact;
use byline_types::id::{ApprovalId, EntryId, PrincipalId, ResourceId, ThreadId};

use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing, facts, identity, membership, waiting};

pub(crate) struct NewApproval {
    /// The rule's run, or the turn.
    pub waiter_id: ResourceId,
    pub thread_id: ThreadId,
    /// These people and groups decide, and anyone with `role` or above.
    pub approvers: Vec<PrincipalId>,
    pub role: Option<Role>,
    pub expires_at: Timestamp,
    pub tally: Tally,
}

/// `asking` is the fact that the thread is shown.
pub(crate) fn request(
    op: &Writing,
    permit: &WritePermit,
    NewApproval { waiter_id, thread_id, approvers, role, expires_at, tally }: NewApproval,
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
        tally,
    })?;
    Ok(id)
}

pub(crate) fn names(op: &Reading, row: &ApprovalRow, person: &Actor) -> Result<bool> {
    let is_listed = |id: &PrincipalId| row.approvers.contains(id);
    Ok(!row.tally.excluded.contains(&person.id)
        && ((row.role.is_some() && person.role >= row.role)
            || membership::with_groups(op.tx, person.id)?.iter().any(is_listed)
            || (person.role >= Some(Role::Admin) && falls_to_admins(op, row)?)))
}

/// The first `most` of these people who can post in its thread.
fn able(
    op: &Reading,
    row: &ApprovalRow,
    people: &[PrincipalId],
    most: usize,
) -> Result<Vec<PrincipalId>> {
    let grants_on = op.tx.require::<ThreadRow>(row.thread_id)?.grants_on();
    let if_able =
        |id: &PrincipalId| facts::can_edit(op.tx, *id, grants_on).map(|can| can.then_some(*id));
    people.iter().filter_map(|id| if_able(id).transpose()).take(most).collect()
}

/// Whether a rule asks people of whom too few can still answer. A call is its asker's alone.
pub(crate) fn falls_to_admins(op: &Reading, row: &ApprovalRow) -> Result<bool> {
    falls_without(op, row, None)
}

/// The same, once `leaving` is gone.
pub(crate) fn falls_without(
    op: &Reading,
    row: &ApprovalRow,
    leaving: Option<PrincipalId>,
) -> Result<bool> {
    if row.role.is_some() || !matches!(row.waiter_id, ResourceId::RuleRun(_)) {
        return Ok(false);
    }
    let mut named = membership::expanded(op.tx, row.approvers.clone())?;
    let needed = row.tally.needed;
    named.retain(|id| Some(*id) != leaving);
    Ok(able(op, row, &named, needed)?.len() < needed)
}

pub(crate) fn lacks_approvers(
    op: &Reading,
    row: &ApprovalRow,
    admins_decide: bool,
) -> Result<bool> {
    let mut people = membership::expanded(op.tx, row.approvers.clone())?;
    if let Some(role) = row.role.or(admins_decide.then_some(Role::Admin)) {
        let among = match role >= Role::Admin {
            true => PrincipalRow::admins(),
            false => PrincipalRow::of_kind(PrincipalKind::Person),
        };
        people.extend(op.tx.picked(among, |one| (one.role >= Some(role)).then_some(one.id))?);
    }
    people.sort_unstable();
    people.dedup();
    people.retain(|id| !row.tally.excluded.contains(id));
    let quorum = row.tally.quorum;
    Ok(able(op, row, &people, quorum)?.len() < quorum)
}

/// Those who have approved, and still could.
pub(crate) fn standing(op: &Reading, row: &ApprovalRow) -> Result<Vec<PrincipalId>> {
    let mut standing = Vec::new();
    for id in able(op, row, &row.tally.given, usize::MAX)? {
        standing.extend(names(op, row, &identity::actor(op.tx, id)?)?.then_some(id));
    }
    Ok(standing)
}

/// Those who had approved when it was closed.
pub(crate) fn given(row: &ApprovalRow) -> Vec<PrincipalId> {
    let decider = row.decided_by.filter(|_| row.status == ApprovalStatus::Approved);
    let mut given = row.tally.given.clone();
    given.extend(decider.filter(|id| !given.contains(id)));
    given
}

/// The deadline binds from the moment that it passes, whether or not the waiter has noticed.
pub(crate) fn status(op: &Reading, row: &ApprovalRow) -> ApprovalStatus {
    let is_late = row.status == ApprovalStatus::Pending && row.expires_at <= op.now();
    if is_late { ApprovalStatus::Expired } else { row.status }
}

pub(crate) fn check_pending(op: &Reading, row: &ApprovalRow) -> Result<()> {
    match status(op, row) {
        ApprovalStatus::Pending => Ok(()),
        ApprovalStatus::Expired => Err(Error::conflict(
            "approval_expired",
            format!("this approval expired at {}", row.expires_at),
        )),
        status => Err(Error::conflict("approval_closed", format!("this was already {status}"))),
    }
}

/// Stores a person's decision, and lets the waiter go on.
pub(crate) fn decide(
    op: &Writing,
    permit: &WritePermit,
    row: ApprovalRow,
    decision: ApprovalStatus,
    comment: Option<String>,
) -> Result<ApprovalRow> {
    check_pending(op, &row)?;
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
    announce(op, permit, &row, closed)?;
    Ok(row)
}

/// Shows its thread what has become of it.
pub(crate) fn announce(
    op: &Writing,
    permit: &WritePermit,
    row: &ApprovalRow,
    fact: Fact,
) -> Result<EntryId> {
    let placement =
        Placement { thread: Some(row.thread_id), about: None, cause: Some(row.entry_id) };
    Ok(op.with(permit).append(placement, fact.into())?.0)
}
