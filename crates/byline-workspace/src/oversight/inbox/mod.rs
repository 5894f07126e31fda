//! Everything that waits for a person. Proposals, approvals and calls are in an inbox for as long
//! as they are its person's to decide, and mentions and failed runs until they have been seen.

pub mod forwarding;
mod items;
pub mod marks;

use byline_access::{ReadAction, WriteAction, WritePermit};
use byline_store::StoredEntry;
use byline_store::tables::{
    ApprovalRow, ForwardQueueRow, MarkRow, NoticeRow, PrincipalRow, ProposalRow, RuleRunRow,
    RuleVersionRow, RunRow,
};
use byline_types::api::{
    ApprovalStatus, InboxItem, Nothing, Order, Page, Paging, PrincipalKind, RunStatus,
};
use byline_types::entry::{Chat, Entry, EntryKind, Fact, Handover};
use byline_types::id::{EntryId, PrincipalId, ResourceId, Seq};

use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result, Writing};
use crate::people::members;

const FETCH: usize = 256;

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<InboxItem>> {
    op.authorize(ReadAction::ReadInbox, WORKSPACE)?;
    let (size, mut before) = (paging.size()?, paging.cursor::<Seq>()?);
    let proposed =
        op.tx.all(ProposalRow::pending())?.into_iter().map(|row| row.announced_by().seq());
    let asked = op.tx.all(ApprovalRow::with_status(Some(ApprovalStatus::Pending)))?.into_iter();
    let undecided: Vec<_> = proposed.chain(asked.map(|row| row.entry_id.seq())).collect();
    let mut items = Vec::<InboxItem>::new();
    loop {
        let notices =
            op.tx.select(NoticeRow::of(op.author(), None, before), Order::Newest, FETCH)?;
        let floor = notices.get(FETCH - 1).map(|notice| notice.seq);
        let within = |seq: &Seq| Some(*seq) >= floor && before.is_none_or(|before| *seq < before);
        let mut seqs: Vec<_> = notices
            .iter()
            .map(|notice| notice.seq)
            .chain(undecided.iter().copied().filter(within))
            .collect();
        seqs.sort_unstable();
        for seq in seqs.into_iter().rev() {
            let Some(item) = op
                .tx
                .entry_at(seq)?
                .map(|entry| items::of_entry(op, &entry))
                .transpose()?
                .flatten()
            else {
                continue;
            };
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

pub fn dismiss(op: &Writing, id: EntryId, _: Nothing) -> Result<()> {
    let permit = op.authorize(WriteAction::KeepInbox, WORKSPACE)?;
    let notice = op.tx.first(NoticeRow::at(op.author(), id.seq()))?.ok_or(Error::NotFound)?;
    Ok(op.with(&permit).delete(&notice)?)
}

/// A cheap test that is true of every entry that could reach an inbox.
pub(crate) fn may_care(entry: &StoredEntry) -> bool {
    match entry.kind() {
        EntryKind::Chat => entry.json.contains('@'),
        EntryKind::ChildFinished | EntryKind::RuleFinished => {
            entry.json.contains(r#""status":"failed""#)
        }
        EntryKind::ProposalOpened
        | EntryKind::ProposalReleased
        | EntryKind::ApprovalRequested
        | EntryKind::CallWaiting
        | EntryKind::ForwardingChanged => true,
        _ => false,
    }
}

/// Puts an entry in the inboxes that it concerns, and queues it for those that are forwarded. `op`
/// is the director.
pub(crate) fn hear(op: &Writing, permit: &WritePermit, stored: &StoredEntry) -> Result<()> {
    let entry = stored.parse()?;
    let mention_in = entry.thread_id.filter(|_| entry.payload.is(EntryKind::Chat));
    for person_id in told_of(op, &entry)? {
        let mark = mention_in
            .map(|thread| op.tx.first(MarkRow::at(person_id, thread)))
            .transpose()?
            .flatten();
        if mark.is_none_or(|mark| mark.read_seq < entry.seq)
            && let Some(theirs) = op.as_if(person_id)?
            && theirs.principal().kind == PrincipalKind::Person
            && theirs.sees(stored)?
        {
            op.with(permit).put(&NoticeRow { person_id, seq: entry.seq, thread_id: mention_in })?;
        }
    }
    for person_id in forwarding::people(op)? {
        if forwarding::text(op, person_id, stored)?.is_some() {
            op.with(permit).put(&ForwardQueueRow {
                person_id,
                seq: entry.seq,
                attempts: 0,
                due_at: op.now(),
            })?;
        }
    }
    Ok(())
}

/// Whom an entry mentions, or whose run it says has failed. Only an author's own words mention anyone.
fn told_of(op: &Reading, entry: &Entry) -> Result<Vec<PrincipalId>> {
    let is_own = |chat: &Chat| {
        chat.attribution.is_none() && chat.handover.is_none() && chat.shared.is_none()
    };
    if let Some(chat) = entry.payload.as_chat().filter(is_own) {
        let named = members::mentioned(op, &chat.text)?.into_iter().map(|row| row.id);
        return Ok(named.filter(|id| *id != entry.stamp.author_id).collect());
    }
    Ok(match (entry.payload.as_fact(), entry.resource()) {
        (Some(Fact::ChildFinished(Handover { run_id, status: RunStatus::Failed, .. })), _) => {
            vec![op.tx.require::<RunRow>(run_id)?.authority.principal]
        }
        (
            Some(Fact::RuleFinished { status: RunStatus::Failed, .. }),
            Some(ResourceId::RuleRun(id)),
        ) => {
            let run: RuleRunRow = op.tx.require(id)?;
            let version = op.tx.first(RuleVersionRow::at(run.rule_id, run.version))?;
            let admins: Vec<_> =
                op.tx.all(PrincipalRow::admins())?.iter().map(|row| row.id).collect();
            let installer = version.map(|row| row.installed_by).filter(|id| admins.contains(id));
            installer.map_or(admins, |id| vec![id])
        }
        _ => Vec::new(),
    })
}

/// Gives the other admins the failed rules' runs that wait for someone who is no longer one.
pub(crate) fn pass_failures_on(
    op: &Writing,
    permit: &WritePermit,
    person: PrincipalId,
) -> Result<()> {
    let admins = op.tx.all(PrincipalRow::admins())?;
    for notice in op.tx.all(NoticeRow::of(person, None, None))? {
        let entry = notice.thread_id.is_none().then(|| op.tx.entry_at(notice.seq)).transpose()?;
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
    forwarding::end(op, permit, person)
}
