//! How far a person has read in each thread, and which they have pinned or muted. Marks are theirs
//! alone, so they are kept out of the log, which admins and rules read.

use std::cmp::Reverse;
use std::collections::HashMap;

use byline_access::{ReadAction, WriteAction};
use byline_store::tables::{MarkRow, NoticeRow, ThreadRow};
use byline_types::api::{Mark, MarkChange, Nothing, Page, Paging, RecentThread, RecentThreadQuery};
use byline_types::id::{Seq, ThreadId};

use crate::conversation::threads;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result, Writing};

const MOST_UNREAD: i64 = 100;

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<Mark>> {
    op.authorize(ReadAction::ReadInbox, WORKSPACE)?;
    op.page(ThreadRow::top_level().open_to(op.grantee()), &paging, |thread| {
        op.may(ReadAction::Open, thread.id)?.then(|| show(op, find(op, thread.id)?)).transpose()
    })
}

pub fn get(op: &Reading, thread: ThreadId, _: Nothing) -> Result<Mark> {
    op.authorize(ReadAction::Open, thread)?;
    op.authorize(ReadAction::ReadInbox, WORKSPACE)?;
    show(op, find(op, thread)?)
}

pub fn recent_threads(
    op: &Reading,
    (): (),
    query: RecentThreadQuery,
) -> Result<Page<RecentThread>> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    let paging = Paging { after: query.after, limit: query.limit };
    let (size, mut before) = (paging.size()?, paging.cursor()?.or(Some(Seq::MAX)));
    let has_inbox = op.may(ReadAction::ReadInbox, WORKSPACE)?;
    let listed =
        |ids: Vec<ThreadId>| op.tx.among(ThreadRow::top_level().open_to(op.grantee()), ids);
    let shown = |row: ThreadRow| {
        let mark = has_inbox.then(|| show(op, find(op, row.id)?)).transpose()?;
        Ok::<_, Error>(RecentThread { thread: threads::show(row), mark })
    };
    let mut items = Vec::new();
    if query.pinned {
        let pinned = op
            .tx
            .picked(MarkRow::pinned_by(op.author()), |mark| has_inbox.then_some(mark.thread_id))?;
        for row in listed(pinned)? {
            items.extend(op.may(ReadAction::Open, row.id)?.then(|| shown(row)).transpose()?);
        }
        items.sort_by_key(|item| Reverse(item.mark.as_ref().map(|mark| mark.last_seq)));
        return Ok(Page::whole(items));
    }
    let mut last_shown = None;
    while let Some(seq) = before {
        let (active, next) = op.tx.threads_by_activity(seq, 2 * size.max(64))?;
        let rows = listed(active.iter().map(|(id, _)| *id).collect())?;
        let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.id, row)).collect();
        for (row, seq) in active.into_iter().filter_map(|(id, seq)| Some((rows.remove(&id)?, seq)))
        {
            if !op.may(ReadAction::Open, row.id)? {
                continue;
            }
            if items.len() == size {
                return Ok(Page { items, next: last_shown });
            }
            items.push(shown(row)?);
            last_shown = Some(seq.to_string());
        }
        before = next;
    }
    Ok(Page::whole(items))
}

pub fn change(op: &Writing, thread: ThreadId, change: MarkChange) -> Result<Mark> {
    op.authorize(ReadAction::Open, thread)?;
    let (permit, old) = (op.authorize(WriteAction::KeepInbox, WORKSPACE)?, find(op, thread)?);
    let row = MarkRow {
        read_seq: change.read_seq.unwrap_or(0).min(op.tx.thread_tail(thread)?).max(old.read_seq),
        pinned: change.pinned.unwrap_or(old.pinned),
        muted: change.muted.unwrap_or(old.muted),
        ..old
    };
    op.with(&permit).put(&row)?;
    op.with(&permit).delete_all(NoticeRow::of(
        row.person_id,
        Some(thread),
        Some(row.read_seq + 1),
    ))?;
    show(op, row)
}

fn find(op: &Reading, thread_id: ThreadId) -> Result<MarkRow> {
    let blank =
        MarkRow { person_id: op.author(), thread_id, read_seq: 0, pinned: false, muted: false };
    Ok(op.tx.first(MarkRow::at(blank.person_id, thread_id))?.unwrap_or(blank))
}

fn show(
    op: &Reading,
    MarkRow { person_id, thread_id, read_seq, pinned, muted }: MarkRow,
) -> Result<Mark> {
    Ok(Mark {
        thread_id,
        pinned,
        muted,
        read_seq,
        unread: op.tx.unread(thread_id, read_seq, person_id, MOST_UNREAD)?,
        mentions: op.tx.count(NoticeRow::of(person_id, Some(thread_id), None))?,
        last_seq: op.tx.thread_tail(thread_id)?,
    })
}
