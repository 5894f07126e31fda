//! Puts an entry in the inboxes that it concerns. `op` is the director's throughout.

use std::collections::HashSet;

use byline_access::WritePermit;
use byline_store::StoredEntry;
use byline_store::tables::{
    ForwardQueueRow, MarkRow, NoticeRow, PrincipalRow, RuleRunRow, RuleVersionRow, RunRow,
};
use byline_types::api::{PrincipalKind, RunStatus};
use byline_types::entry::{Chat, Entry, EntryKind, Fact, Handover};
use byline_types::id::{PrincipalId, ResourceId};

use crate::kernel::{Reading, Result, Writing};
use crate::oversight::inbox::forwarding;

/// Who is to hear of an entry, as of a snapshot.
pub(crate) struct Recipients {
    /// Those whom it mentions, or whose run it says has failed.
    told: Vec<PrincipalId>,
    /// Those who forward their inbox, and have it there whether or not they are told.
    forwarded: Vec<PrincipalId>,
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

/// `named` are the members whom its text mentions.
pub(crate) fn recipients(
    op: &Reading,
    (stored, entry): (&StoredEntry, &Entry),
    named: &[PrincipalId],
) -> Result<Recipients> {
    let (mut told, mut forwarded) = (Vec::new(), Vec::new());
    if !may_care(stored) {
        return Ok(Recipients { told, forwarded });
    }
    for person in told_of(op, entry, named)? {
        told.extend(may_be_told(op, person, stored)?.then_some(person));
    }
    if stored.kind() != EntryKind::Chat {
        for person in forwarding::people(op)? {
            forwarded.extend(forwarding::text(op, person, stored)?.map(|_| person));
        }
    }
    Ok(Recipients { told, forwarded })
}

fn may_be_told(op: &Reading, person: PrincipalId, stored: &StoredEntry) -> Result<bool> {
    let theirs =
        op.as_if(person)?.filter(|theirs| theirs.principal().kind == PrincipalKind::Person);
    theirs.map_or(Ok(false), |theirs| theirs.sees(stored))
}

/// The gate is asked again, and has its answers at hand. What is forwarded is checked as it leaves.
pub(crate) fn fill(
    op: &Writing,
    permit: &WritePermit,
    stored: &StoredEntry,
    Recipients { told, forwarded }: &Recipients,
) -> Result<()> {
    if !may_care(stored) || (told.is_empty() && forwarded.is_empty()) {
        return Ok(());
    }
    let (seq, thread_id) = (stored.seq, stored.thread.filter(|_| stored.kind() == EntryKind::Chat));
    let have_read =
        thread_id.map(|id| op.tx.picked(MarkRow::past(id, seq), |mark| Some(mark.person_id)));
    let have_read = have_read.transpose()?.unwrap_or_default();
    let mut notices = Vec::new();
    for &person_id in told.iter().filter(|person| !have_read.contains(person)) {
        notices.extend(may_be_told(op, person_id, stored)?.then_some(NoticeRow {
            person_id,
            seq,
            thread_id,
        }));
    }
    op.with(permit).put_all(&notices)?;

    let concerned: HashSet<_> =
        notices.iter().map(|notice| &notice.person_id).chain(forwarded).collect();
    let people = forwarding::people(op)?.into_iter().filter(|person| concerned.contains(person));
    let queued =
        people.map(|person_id| ForwardQueueRow { person_id, seq, attempts: 0, due_at: op.now() });
    Ok(op.with(permit).put_all(&queued.collect::<Vec<_>>())?)
}

/// Whom an entry mentions, or whose run it says has failed. Only an author's own words mention anyone.
fn told_of(op: &Reading, entry: &Entry, named: &[PrincipalId]) -> Result<Vec<PrincipalId>> {
    let is_own = |chat: &Chat| {
        chat.attribution.is_none() && chat.handover.is_none() && chat.shared.is_none()
    };
    if entry.payload.as_chat().is_some_and(|chat| is_own(&chat)) {
        return Ok(named.iter().copied().filter(|id| *id != entry.stamp.author_id).collect());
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
