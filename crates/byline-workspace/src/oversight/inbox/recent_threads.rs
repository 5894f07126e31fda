//! Threads by their latest entry, with the caller's marks: for the sidebar, and for browsing.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use byline_access::ReadAction;
use byline_core::name;
use byline_store::Query;
use byline_store::tables::{MarkRow, ThreadRow};
use byline_types::api::{Page, Paging, RecentThread, RecentThreadQuery};
use byline_types::id::{ResourceId, Seq, ThreadId};
use byline_types::time::DAY;

use crate::conversation::threads;
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Reading, Result};
use crate::oversight::inbox::marks::Marks;
use crate::people::grants;

/// A side thread is active for this long after its latest entry.
const ACTIVE_FOR: Duration = DAY.saturating_mul(7);
const SIDE_THREADS: usize = 30;

pub fn list(op: &Reading, (): (), query: RecentThreadQuery) -> Result<Page<RecentThread>> {
    op.authorize(ReadAction::Enter, WORKSPACE)?;
    let paging = Paging { after: query.after.clone(), limit: query.limit };
    let (size, before) = (paging.size()?, paging.cursor()?.unwrap_or(Seq::MAX));
    let marks = op.may(ReadAction::ReadInbox, WORKSPACE)?.then(|| Marks::of(op)).transpose()?;
    let Page { items, next } = match &marks {
        Some(marks) if query.joined => Page::whole(joined(op, marks, size)?),
        Some(_) if query.pinned => {
            let ids = op.tx.picked(MarkRow::pinned_by(op.author()), |mark| Some(mark.thread_id))?;
            let rows = op.tx.among(Query::every().open_to(op.grantee()), ids)?;
            first_open(op, by_activity(op, rows)?.into_iter().map(Ok), usize::MAX)?
        }
        None if query.joined || query.pinned => Page::whole(Vec::new()),
        _ if query.q.is_some() || query.archived.is_some() => {
            let found = by_activity(op, channels(op, &query)?)?.into_iter();
            first_open(op, found.filter(|(_, seq)| *seq < before).map(Ok), size)?
        }
        _ => first_open(op, latest(op, before, 2 * size.max(64)), size)?,
    };
    let show = |row: ThreadRow| {
        let mark = marks.as_ref().map(|marks| marks.on(&row)).transpose()?;
        Ok(RecentThread { thread: threads::show(row), mark })
    };
    Ok(Page { items: items.into_iter().map(show).collect::<Result<_>>()?, next })
}

/// A page of those that the caller may read.
fn first_open(
    op: &Reading,
    threads: impl Iterator<Item = Result<(ThreadRow, Seq)>>,
    size: usize,
) -> Result<Page<ThreadRow>> {
    let (mut items, mut last_shown) = (Vec::new(), None);
    for thread in threads {
        let (row, seq) = thread?;
        if !op.may(ReadAction::Open, row.id)? {
            continue;
        }
        if items.len() == size {
            return Ok(Page { items, next: last_shown });
        }
        items.push(row);
        last_shown = Some(seq.to_string());
    }
    Ok(Page::whole(items))
}

/// Goes back through the channels and direct threads, a few at a time.
fn latest(
    op: &Reading,
    before: Seq,
    at_a_time: usize,
) -> impl Iterator<Item = Result<(ThreadRow, Seq)>> {
    let (mut before, mut fetched) = (Some(before), Vec::new());
    let mut next = move || {
        while fetched.is_empty()
            && let Some(seq) = before
        {
            let active;
            (active, before) = op.tx.threads_by_activity(seq, at_a_time)?;
            let ids = active.iter().map(|(id, _)| *id);
            let rows = op.tx.among(ThreadRow::top_level().open_to(op.grantee()), ids)?;
            let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.id, row)).collect();
            fetched.extend(
                active.into_iter().rev().filter_map(|(id, seq)| Some((rows.remove(&id)?, seq))),
            );
        }
        Ok(fetched.pop())
    };
    std::iter::from_fn(move || next().transpose())
}

fn by_activity(op: &Reading, rows: Vec<ThreadRow>) -> Result<Vec<(ThreadRow, Seq)>> {
    let activity = op.tx.activity_of(&rows.iter().map(|row| row.id).collect::<Vec<_>>())?;
    let with_seq = |row: ThreadRow| {
        let seq = activity.get(&row.id).copied().unwrap_or_default();
        (row, seq)
    };
    let mut threads: Vec<_> = rows.into_iter().map(with_seq).collect();
    threads.sort_unstable_by_key(|(_, seq)| Reverse(*seq));
    Ok(threads)
}

fn channels(op: &Reading, query: &RecentThreadQuery) -> Result<Vec<ThreadRow>> {
    let wanted = name::fold(query.q.as_deref().unwrap_or_default().trim().trim_start_matches('#'));
    let has_it = |text: &String| wanted.is_empty() || name::fold(text).contains(&wanted);
    let is_wanted = |row: &ThreadRow| {
        row.members.is_empty()
            && query.archived.is_none_or(|archived| archived == row.archived)
            && [&row.title, &row.description].into_iter().any(has_it)
    };
    Ok(op.tx.picked(ThreadRow::top_level().open_to(op.grantee()), |row| {
        is_wanted(&row).then_some(row)
    })?)
}

/// All that is pinned, and the latest active of each sort of thread that is joined.
fn joined(op: &Reading, marks: &Marks, most: usize) -> Result<Vec<ThreadRow>> {
    let own = op.tx.picked(MarkRow::chosen_by(op.author()), |mark| Some((mark.thread_id, mark)))?;
    let own: HashMap<ThreadId, MarkRow> = own.into_iter().collect();
    let granted = grants::opened_to(op, op.author())?.into_iter().filter_map(|thing| match thing {
        ResourceId::Thread(id) => Some(id),
        _ => None,
    });
    let made = op.tx.picked(ThreadRow::made_by(op.author()), |row| Some(row.id))?;
    let rows = op.tx.among(Query::every(), own.keys().copied().chain(granted).chain(made))?;
    let week = op.tx.seqs_between(Some(op.now() - ACTIVE_FOR), None)?;

    let (mut shown, [mut channels, mut directs, mut side_threads]) =
        (Vec::new(), [most, most, SIDE_THREADS]);
    for (row, seq) in by_activity(op, rows)? {
        let mark = own.get(&row.id);
        let is_joined = marks.is_joined(&row, mark.and_then(|mark| mark.joined)) && !row.archived;
        let room = match row {
            _ if mark.is_some_and(|mark| mark.pinned) => &mut 1,
            _ if !is_joined || row.run_id.is_some() => continue,
            ThreadRow { root_entry_id: Some(_), .. } if week.is_empty() || seq < week.start => {
                continue;
            }
            ThreadRow { root_entry_id: Some(_), .. } => &mut side_threads,
            _ if row.members.is_empty() => &mut channels,
            _ => &mut directs,
        };
        if *room > 0 && op.may(ReadAction::Open, row.id)? {
            *room -= 1;
            shown.push(row);
        }
    }
    Ok(shown)
}
