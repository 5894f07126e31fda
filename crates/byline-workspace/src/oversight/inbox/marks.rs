//! How far a person has read in each thread, and which they have joined, pinned or muted. Marks are
//! theirs alone, so they are kept out of the log, which admins and rules read.

use byline_access::{ReadAction, WriteAction};
use byline_store::tables::{MarkRow, NoticeRow, PrincipalRow, ThreadRow};
use byline_types::api::{Hint, InboxKind, Mark, MarkChange, Nothing, Page, Paging};
use byline_types::id::{ResourceId, Seq, ThreadId};

use crate::conversation::entries;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Reading, Result, Writing};

const MOST_UNREAD: i64 = 100;

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<Mark>> {
    op.authorize(ReadAction::ReadInbox, WORKSPACE)?;
    let marks = Marks::of(op)?;
    op.page(ThreadRow::top_level().open_to(op.grantee()), &paging, |thread| {
        op.may(ReadAction::Open, thread.id)?.then(|| marks.on(&thread)).transpose()
    })
}

pub fn get(op: &Reading, thread: ThreadId, _: Nothing) -> Result<Mark> {
    op.authorize(ReadAction::Open, thread)?;
    op.authorize(ReadAction::ReadInbox, WORKSPACE)?;
    Marks::of(op)?.on(&op.find(thread)?)
}

pub fn change(op: &Writing, id: ThreadId, change: MarkChange) -> Result<Mark> {
    op.authorize(ReadAction::Open, id)?;
    let (permit, marks) = (op.authorize(WriteAction::KeepInbox, WORKSPACE)?, Marks::of(op)?);
    let (old, seen_to) =
        (marks.find(id)?, change.read_seq.unwrap_or(0).min(op.tx.thread_tail(id)?));
    let so_far =
        if old.read_seq == 0 { marks.start(id)?.min(op.tx.thread_tail(id)?) } else { old.read_seq };
    let read_seq = match change.unread_from {
        // At 0 it would stand for one that has never been set.
        Some(from) => so_far.min(from.saturating_sub(1)).max(1),
        None => so_far.max(seen_to),
    };
    let row = MarkRow {
        read_seq,
        pinned: change.pinned.unwrap_or(old.pinned),
        muted: change.muted.unwrap_or(old.muted),
        joined: change.joined.or(old.joined),
        notify: change.notify.unwrap_or(old.notify),
        ..old
    };
    op.with(&permit).put(&row)?;
    let seen = change.seen_from.unwrap_or(0)..=seen_to;
    let mut cleared = 0;
    if change.seen_from.is_none() {
        cleared = op.with(&permit).delete_all(NoticeRow::seen(row.person_id, id, seen))?;
    } else {
        let theirs = NoticeRow::of(row.person_id, Some(id), None);
        for notice in op.tx.picked(theirs, |it| (it.seq >= *seen.start()).then_some(it))? {
            if seen.contains(&place_of(op, &notice)?) {
                let one = NoticeRow::seen(row.person_id, id, notice.seq..=notice.seq);
                cleared += op.with(&permit).delete_all(one)?;
            }
        }
    }
    if cleared > 0 {
        op.hint([row.person_id], &Hint::Inbox);
    }
    let mark = marks.show(&op.find(id)?, row)?;
    op.hint([op.author()], &Hint::Mark { mark: mark.clone() });
    Ok(mark)
}

/// Where an item is seen. An edit that mentions someone is seen where its message is.
fn place_of(op: &Reading, notice: &NoticeRow) -> Result<Seq> {
    let entry = (notice.kind == InboxKind::Mention).then(|| op.tx.entry_at(notice.seq));
    Ok(match entry.transpose()?.flatten().and_then(|entry| entry.about) {
        Some(ResourceId::Entry(message)) => message.seq(),
        _ => notice.seq,
    })
}

/// The caller's marks.
pub(super) struct Marks<'o, 't, 'c> {
    op: &'o Reading<'t, 'c>,
    joined_seq: Seq,
}

impl<'o, 't, 'c> Marks<'o, 't, 'c> {
    pub(super) fn of(op: &'o Reading<'t, 'c>) -> Result<Self> {
        Ok(Self { op, joined_seq: op.tx.require::<PrincipalRow>(op.author())?.joined_seq })
    }

    pub(super) fn on(&self, thread: &ThreadRow) -> Result<Mark> {
        self.show(thread, self.find(thread.id)?)
    }

    /// Someone is in what is private and in what they made, until they leave it.
    pub(super) fn is_joined(&self, thread: &ThreadRow, chosen: Option<bool>) -> bool {
        let is_theirs = thread.private || thread.created_by == self.op.author();
        chosen.unwrap_or(is_theirs && thread.ancestors.is_empty())
    }

    fn find(&self, thread: ThreadId) -> Result<MarkRow> {
        let person = self.op.author();
        Ok(self.op.tx.first(MarkRow::at(person, thread))?.unwrap_or(MarkRow::blank(person, thread)))
    }

    /// Imports, and all that was said before the person joined the workspace, start as read.
    fn start(&self, thread: ThreadId) -> Result<Seq> {
        Ok(entries::imported_through(self.op, thread)?.max(self.joined_seq))
    }

    fn show(&self, thread: &ThreadRow, row: MarkRow) -> Result<Mark> {
        let MarkRow { person_id, thread_id, pinned, muted, joined, notify, .. } = row;
        let (tx, last_seq) = (self.op.tx, self.op.tx.thread_tail(thread_id)?);
        let read_seq = match row.read_seq {
            0 => self.start(thread_id)?.min(last_seq),
            seq if seq < last_seq => seq.max(entries::imported_through(self.op, thread_id)?),
            seq => seq,
        };
        let has_more = read_seq < last_seq;
        let unread = has_more.then(|| tx.unread(thread_id, read_seq, person_id, MOST_UNREAD));
        Ok(Mark {
            thread_id,
            joined: self.is_joined(thread, joined),
            notify,
            pinned,
            muted,
            read_seq,
            unread: unread.transpose()?.unwrap_or(0),
            mentions: tx.count(NoticeRow::addressed(person_id, thread_id))?,
            last_seq,
        })
    }
}
