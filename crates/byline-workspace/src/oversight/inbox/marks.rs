//! How far a person has read in each thread, and which they have pinned or muted. Marks are theirs
//! alone, so they are kept out of the log, which admins and rules read.

use byline_access::{ReadAction, WriteAction};
use byline_store::tables::{MarkRow, NoticeRow, ThreadRow};
use byline_types::api::{Mark, MarkChange, Page, Paging};
use byline_types::id::ThreadId;

use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Reading, Result, Writing};

const MOST_UNREAD: i64 = 100;

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<Mark>> {
    op.authorize(ReadAction::ReadInbox, WORKSPACE)?;
    op.page(ThreadRow::top_level(), &paging, |thread| {
        op.may(ReadAction::Open, thread.id)?.then(|| show(op, find(op, thread.id)?)).transpose()
    })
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
