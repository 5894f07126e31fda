//! Puts an entry in the inboxes that it concerns. `op` is the director's throughout.

use std::collections::{HashMap, HashSet};

use byline_access::WritePermit;
use byline_store::StoredEntry;
use byline_store::tables::{MarkRow, NoticeRow, PrincipalRow, ThreadRow};
use byline_types::api::{Hint, InboxKind, PrincipalKind};
use byline_types::entry::{Entry, EntryKind};
use byline_types::id::PrincipalId;

use crate::kernel::{Reading, Result, Writing};
use crate::oversight::inbox::recipients::{self, Sieve, Told};
use crate::oversight::inbox::{forwarding, items, sending};
use crate::people::names::Mentioned;

/// Who is to hear of an entry, as of a snapshot.
#[derive(Default)]
pub(crate) struct Recipients {
    told: Told,
    /// Those who forward their inbox, and have it there whether or not they are told.
    forwarded: Vec<PrincipalId>,
    /// It is a message in a thread that someone may follow.
    is_followed: bool,
}

impl Recipients {
    pub(crate) fn is_empty(&self) -> bool {
        self.told.is_empty() && self.forwarded.is_empty() && !self.is_followed
    }
}

pub(crate) fn recipients(
    op: &Reading,
    sieve: &mut Sieve,
    (stored, entry): (&StoredEntry, &Entry),
    mentioned: &Mentioned,
) -> Result<Recipients> {
    let mut found = Recipients::default();
    if let (Some(chat), Some(thread)) = (entry.payload.as_chat(), stored.thread) {
        found.is_followed = sieve.is_followed(op, thread)?;
        let mentions = mentioned.has_here || !mentioned.members.is_empty();
        if !found.is_followed && !mentions && chat.reply_to.is_none() {
            return Ok(found);
        }
    }
    for (person, kind) in recipients::told_of(op, entry, mentioned)? {
        found.told.extend(may_be_told(op, person, stored)?.then_some((person, kind)));
    }
    use EntryKind::{ApprovalRequested, CallWaiting, ProposalOpened, ProposalReleased};
    if matches!(stored.kind(), ProposalOpened | ProposalReleased | ApprovalRequested | CallWaiting)
    {
        let people: HashSet<_> =
            sending::outlets(op)?.into_iter().map(|(person, _)| person).collect();
        for person in people {
            found.forwarded.extend(forwarding::item(op, person, stored)?.map(|_| person));
        }
    } else if stored.kind() == EntryKind::ForwardingChanged {
        found.forwarded.push(entry.stamp.author_id);
    }
    Ok(found)
}

fn may_be_told(op: &Reading, person: PrincipalId, stored: &StoredEntry) -> Result<bool> {
    let theirs =
        op.as_if(person)?.filter(|theirs| theirs.principal().kind == PrincipalKind::Person);
    theirs.map_or(Ok(false), |theirs| items::is_shown(&theirs, stored))
}

/// The gate is asked again, and has its answers at hand. What is forwarded is checked as it leaves.
pub(crate) fn fill(
    op: &Writing,
    permit: &WritePermit,
    stored: &StoredEntry,
    Recipients { told, forwarded, is_followed }: &Recipients,
) -> Result<()> {
    if stored.kind() == EntryKind::Erased {
        return Ok(());
    }
    let mut people = Vec::new();
    for person in told.keys() {
        people.extend(may_be_told(op, *person, stored)?.then_some(*person));
    }
    if *is_followed {
        join_side_thread(op, permit, stored, told)?;
    }
    if people.is_empty() && forwarded.is_empty() {
        return Ok(());
    }
    let marks =
        stored.thread.map(|id| op.tx.marks_of(id, &people)).transpose()?.unwrap_or_default();
    let have_read: HashSet<_> = marks
        .iter()
        .filter(|mark| mark.read_seq >= stored.seq)
        .map(|mark| mark.person_id)
        .collect();
    let notice = |person_id: PrincipalId| {
        // A failed run stays until it has been looked into.
        let (seq, kind) = (stored.seq, told[&person_id]);
        let thread_id = stored.thread.filter(|_| kind != InboxKind::FailedRun);
        (thread_id.is_none() || !have_read.contains(&person_id)).then_some(NoticeRow {
            person_id,
            seq,
            thread_id,
            kind,
        })
    };
    let notices: Vec<_> = people.into_iter().filter_map(notice).collect();
    op.with(permit).put_all(&notices)?;
    op.hint(notices.iter().map(|notice| notice.person_id), &Hint::Inbox);

    let concerned = notices.iter().map(|notice| &notice.person_id).chain(forwarded);
    sending::queue(op, permit, stored.seq, &concerned.copied().collect())
}

/// Whoever writes in a side thread follows it from then on, and so does whoever is told of it and
/// has not left it.
fn join_side_thread(
    op: &Writing,
    permit: &WritePermit,
    stored: &StoredEntry,
    told: &Told,
) -> Result<()> {
    let Some(thread) = stored.thread.filter(|_| stored.kind() == EntryKind::Chat) else {
        return Ok(());
    };
    if op.tx.require::<ThreadRow>(thread)?.root_entry_id.is_none() || stored.payload()?.is_import()
    {
        return Ok(());
    }
    let author: PrincipalRow = op.tx.require(stored.author()?)?;
    let writer = (author.kind == PrincipalKind::Person && author.is_active()).then_some(author.id);
    let people: Vec<_> = told.keys().copied().chain(writer).collect();
    let marks = op.tx.marks_of(thread, &people)?.into_iter();
    let mut marks: HashMap<_, _> = marks.map(|mark| (mark.person_id, mark)).collect();
    for person in people {
        let mark = marks.remove(&person).unwrap_or(MarkRow::blank(person, thread));
        if mark.joined.is_none() || (mark.joined == Some(false) && Some(person) == writer) {
            op.with(permit).put(&MarkRow { joined: Some(true), ..mark })?;
            op.hint([person], &Hint::Inbox);
        }
    }
    Ok(())
}
