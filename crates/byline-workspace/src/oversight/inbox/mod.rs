//! Everything that waits for a person. Proposals, approvals and calls are in an inbox for as long
//! as they are its person's to decide, and all else until it has been seen.

mod circles;
pub(crate) mod filling;
pub mod forwarding;
pub(crate) mod items;
pub mod marks;
pub mod push;
pub mod recent_threads;
pub(crate) mod recipients;
pub mod sending;
mod web_push;

use byline_access::{ReadAction, WriteAction, WritePermit};
use byline_store::tables::{ApprovalRow, MarkRow, NoticeRow, PrincipalRow};
use byline_types::api::{
    ApprovalStatus, Hint, InboxItem, InboxKind, Nothing, Order, Page, Paging, Role,
};
use byline_types::entry::EntryKind;
use byline_types::id::{EntryId, PrincipalId, ProposalId, ResourceId, Seq};

use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result, Writing, membership};

const FETCH: usize = 256;

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<InboxItem>> {
    op.authorize(ReadAction::ReadInbox, WORKSPACE)?;
    let (size, mut before) = (paging.size()?, paging.cursor::<Seq>()?);
    let undecided = undecided(op)?;
    let mut items = Vec::<InboxItem>::new();
    loop {
        let notices =
            op.tx.select(NoticeRow::of(op.author(), None, before), Order::Newest, FETCH)?;
        let floor = notices.get(FETCH - 1).map(|notice| notice.seq);
        let within =
            |(seq, _): &(Seq, _)| Some(*seq) >= floor && before.is_none_or(|before| *seq < before);
        let noticed = notices.iter().map(|notice| (notice.seq, None));
        let mut candidates: Vec<_> =
            noticed.chain(undecided.iter().copied().filter(within)).collect();
        candidates.sort_unstable();
        for (seq, proposal) in candidates.into_iter().rev() {
            if !proposal.map_or(Ok(true), |id| circles::may_concern_caller(op, id))? {
                continue;
            }
            let Some(entry) = op.tx.entry_at(seq)? else { continue };
            let Some(item) = items::of_entry(op, &entry)? else { continue };
            if items.len() == size {
                return Ok(Page {
                    next: items.last().map(|last| last.id.seq().to_string()),
                    items,
                });
            }
            items.push(item);
        }
        if floor.is_none() {
            return Ok(Page::whole(items));
        }
        before = floor;
    }
}

/// The entries of the pending proposals, each with its proposal, and of the pending approvals that
/// may be the caller's.
fn undecided(op: &Reading) -> Result<Vec<(Seq, Option<ProposalId>)>> {
    let caller = op.principal();
    let own = membership::with_groups(op.tx, caller.id)?;
    let pending = ApprovalRow::with_status(Some(ApprovalStatus::Pending));
    let mut undecided = op.tx.picked(pending, |row| {
        let is_anothers = matches!(row.waiter_id, ResourceId::RuleRun(_))
            && !row.approvers.iter().any(|id| own.contains(id))
            && caller.role < row.role.or(Some(Role::Admin)).min(Some(Role::Admin));
        (!is_anothers).then(|| (row.entry_id.seq(), None))
    })?;
    let proposed = op.tx.pending_proposals()?;
    undecided.extend(proposed.into_iter().map(|(id, entry)| (entry.seq(), Some(id))));
    Ok(undecided)
}

pub fn get(op: &Reading, id: EntryId, _: Nothing) -> Result<InboxItem> {
    op.authorize(ReadAction::ReadInbox, WORKSPACE)?;
    let entry = op.tx.entry(id)?.ok_or(Error::NotFound)?;
    items::of_entry(op, &entry)?.ok_or(Error::NotFound)
}

pub fn dismiss(op: &Writing, id: EntryId, _: Nothing) -> Result<()> {
    let permit = op.authorize(WriteAction::KeepInbox, WORKSPACE)?;
    let notice = op.tx.first(NoticeRow::at(op.author(), id.seq()))?.ok_or(Error::NotFound)?;
    op.hint([notice.person_id], &Hint::Inbox);
    Ok(op.with(&permit).delete(&notice)?)
}

/// Gives the other admins the failed rules' runs that wait for someone who is no longer one.
pub(crate) fn pass_failures_on(
    op: &Writing,
    permit: &WritePermit,
    person: PrincipalId,
) -> Result<()> {
    let admins = op.tx.all(PrincipalRow::admins())?;
    for notice in op.tx.all(NoticeRow::of(person, None, None))? {
        let entry = (notice.kind == InboxKind::FailedRun)
            .then(|| op.tx.entry_at(notice.seq))
            .transpose()?;
        if entry.flatten().is_some_and(|entry| entry.kind() == EntryKind::RuleFinished) {
            for admin in admins.iter().filter(|admin| admin.id != person) {
                op.with(permit).put(&NoticeRow { person_id: admin.id, ..notice })?;
            }
            op.with(permit).delete(&notice)?;
        }
    }
    Ok(())
}

/// Forgets all that was kept for someone who is leaving.
pub(crate) fn close(op: &Writing, permit: &WritePermit, person: PrincipalId) -> Result<()> {
    op.with(permit).delete_all(NoticeRow::of(person, None, None))?;
    op.with(permit).delete_all(MarkRow::of(person))?;
    push::end(op, permit, person)?;
    forwarding::end(op, permit, person)
}
