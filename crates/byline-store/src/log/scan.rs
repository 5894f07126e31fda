//! Reading entries: one, a thread's, or the whole log's.

use std::collections::VecDeque;
use std::ops::{ControlFlow, Range};

use byline_types::api::Order;
use byline_types::entry::EntryKind;
use byline_types::id::{EntryId, PrincipalId, ResourceId, Seq, ThreadId};
use byline_types::{Timestamp, limits};

use super::entry::StoredEntry;
use super::unfiled::Term;
use crate::sql::{Field, Query, Value, query};
use crate::{Result, Tx};

const FIRST_FETCH: usize = 16;
const LARGEST_FETCH: usize = 1024;

/// Which entries to read, and from which end.
#[derive(Clone, Debug, Default)]
pub struct Scan {
    pub thread: Option<ThreadId>,
    pub order: Order,
    /// Begin past this `seq`, in the scan's direction.
    pub after: Option<Seq>,
    /// Leave out this `seq` and those below it.
    pub beyond: Option<Seq>,
    pub about: Option<ResourceId>,
    pub kind: Option<EntryKind>,
    pub since: Option<Timestamp>,
    /// Leave out what was stored from this time on, but for imports, whose own dates may be earlier.
    pub until: Option<Timestamp>,
}

/// What is left of a range past a `seq`, in a direction.
pub(super) fn past(within: Range<Seq>, order: Order, seq: Option<Seq>) -> Range<Seq> {
    match (order, seq) {
        (_, None) => within,
        (Order::Oldest, Some(seq)) => within.start.max(seq.saturating_add(1))..within.end,
        (Order::Newest, Some(seq)) => within.start..within.end.min(seq),
    }
}

/// Some rows of the log to read in one statement.
pub(super) struct Stretch {
    pub rows: Query<()>,
    /// The last `seq` that the index gave, if it may have more.
    pub last: Option<Seq>,
}

impl Tx<'_> {
    /// The rows within a range or, with a term, the first `limit` of those that have it.
    pub(super) fn stretch(
        &self,
        term: Option<&Term>,
        within: Range<Seq>,
        order: Order,
        limit: usize,
    ) -> Result<Option<Stretch>> {
        let between = |low: Seq, high: Seq| query!("seq BETWEEN ? AND ?", low, high);
        self.flush()?;
        let Some(term) = term else {
            return Ok(Some(Stretch { rows: between(within.start, within.end - 1), last: None }));
        };
        let seqs = self.lookup(term, within, order, limit)?;
        let Some((&first, &last)) = seqs.first().zip(seqs.last()) else { return Ok(None) };
        let (low, high) = (first.min(last), first.max(last));
        let rows = match high - low < seqs.len() as Seq {
            true => between(low, high),
            false => query!(&self.is_among("seq", "BIGINT"), seqs),
        };
        Ok(Some(Stretch { rows, last: (seqs.len() == limit).then_some(last) }))
    }

    /// Reads entries lazily, holding no more than a page's bytes at a time.
    pub fn entries(&self, scan: Scan) -> impl Iterator<Item = Result<StoredEntry>> {
        let (mut fetched, mut limit) = (VecDeque::new(), FIRST_FETCH);
        let mut left = None;
        let mut next = move || {
            let within = match &mut left {
                Some(within) => within,
                None => left.insert(self.range_of(&scan)?),
            };
            while fetched.is_empty() && !within.is_empty() {
                let last = self.fetch(&scan, within.clone(), limit, &mut fetched)?;
                *within = last.map_or(0..0, |_| past(within.clone(), scan.order, last));
                let bytes: usize = fetched.iter().map(|entry| entry.json.len()).sum();
                let is_full = bytes >= limits::PAGE_BYTES;
                limit = if is_full { fetched.len() } else { LARGEST_FETCH.min(limit * 4) };
            }
            Ok(fetched.pop_front())
        };
        std::iter::from_fn(move || next().transpose())
    }

    fn range_of(&self, scan: &Scan) -> Result<Range<Seq>> {
        let within = self.seqs_between(scan.since, None)?;
        let within = within.start..within.end.min(self.head() + 1);
        Ok(past(past(within, Order::Oldest, scan.beyond), scan.order, scan.after))
    }

    /// Looks at up to `limit` entries, and gives the `seq` to go on past, if there may be more.
    fn fetch(
        &self,
        scan: &Scan,
        within: Range<Seq>,
        limit: usize,
        into: &mut VecDeque<StoredEntry>,
    ) -> Result<Option<Seq>> {
        let &Scan { thread, order, about, kind, since, until, .. } = scan;
        let is_plain = thread.is_none() && about.is_none() && kind.is_none();
        if is_plain && order == Order::Oldest && since.or(until).is_none() {
            into.extend(self.held_entries(within.clone(), limit));
            if let Some(last) = into.back() {
                return Ok(Some(last.seq));
            }
        }
        let term = thread.map(Term::Thread);
        let Some(Stretch { rows, last }) = self.stretch(term.as_ref(), within, order, limit)?
        else {
            return Ok(None);
        };
        let Query { condition, mut params, .. } = rows
            .and("thread_id = ?", thread)
            .and("kind = ?", kind.map(|kind| kind.as_str().to_owned()))
            .and("resource_id = ?", about)
            .and("ts >= ?", since)
            .and(r#"ts < ? OR payload LIKE '%"attribution":%'"#, until);
        params.push(Value::Int(limit as i64));
        // A long read of one thread would spend a tenth of its time on that thread's id.
        let thread_id = if thread.is_some() { "NULL" } else { "thread_id" };
        let sql = format!(
            "SELECT seq, {thread_id}, resource_id, envelope, payload FROM entries \
             WHERE workspace = ? AND {condition} ORDER BY seq {} LIMIT ?",
            crate::sql::direction(order)
        );
        let mut bytes = 0;
        self.each_row(&sql, &params, |mut row| {
            let mut entry = StoredEntry::take(&mut row)?;
            entry.thread = entry.thread.or(thread);
            bytes += entry.json.len();
            into.push_back(entry);
            Ok(if bytes < limits::PAGE_BYTES {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            })
        })?;
        let is_cut = bytes >= limits::PAGE_BYTES || (thread.is_none() && into.len() == limit);
        Ok(if is_cut { into.back().map(|entry| entry.seq) } else { last })
    }

    pub fn entry_at(&self, seq: Seq) -> Result<Option<StoredEntry>> {
        if let Some(held) = self.held_entries(seq..seq.saturating_add(1), 1).pop() {
            return Ok(Some(held));
        }
        self.flush()?;
        let sql = "SELECT seq, thread_id, resource_id, envelope, payload FROM entries \
                   WHERE workspace = ? AND seq = ?";
        Ok(self.rows(sql, &[seq.to_value()], |mut row| StoredEntry::take(&mut row))?.pop())
    }

    pub fn entry(&self, id: EntryId) -> Result<Option<StoredEntry>> {
        match self.entry_at(id.seq())? {
            Some(entry) if entry.id()? == id => Ok(Some(entry)),
            _ => Ok(None),
        }
    }

    /// Whether a reader can have got as far as this `seq` in this log.
    pub fn has_reached(&self, seq: Seq) -> Result<bool> {
        Ok([0, self.head()].contains(&seq) || self.hash_at(seq)?.is_some())
    }

    pub(crate) fn hash_at(&self, seq: Seq) -> Result<Option<Vec<u8>>> {
        self.flush()?;
        let sql = "SELECT hash FROM entries WHERE workspace = ? AND seq = ?";
        Ok(self.rows(sql, &[seq.to_value()], |mut row| row.take())?.pop())
    }

    /// Who wrote each of a thread's latest messages and when, the latest first.
    pub fn latest_chats(
        &self,
        thread: ThreadId,
        most: usize,
    ) -> Result<Vec<(PrincipalId, Timestamp)>> {
        let (term, mut within, mut chats) = (Term::Thread(thread), 1..Seq::MAX, Vec::new());
        while chats.len() < most
            && let Some(Stretch { rows, last }) =
                self.stretch(Some(&term), within.clone(), Order::Newest, 2 * most)?
        {
            let sql = format!(
                "SELECT author_id, ts FROM entries WHERE workspace = ? AND {} AND kind = 'chat' \
                 ORDER BY seq DESC",
                rows.condition
            );
            chats.extend(self.rows(&sql, &rows.params, |mut row| Ok((row.take()?, row.take()?)))?);
            let Some(last) = last else { break };
            within.end = last;
        }
        chats.truncate(most);
        Ok(chats)
    }

    /// How many of a thread's messages past `seq` are by someone else and not imported, counting
    /// up to `most`.
    pub fn unread(
        &self,
        thread: ThreadId,
        seq: Seq,
        reader: PrincipalId,
        most: i64,
    ) -> Result<i64> {
        let (term, mut within) = (Term::Thread(thread), seq + 1..Seq::MAX);
        let (mut count, mut limit) = (0, most as usize);
        while count < most
            && let Some(Stretch { rows, last }) =
                self.stretch(Some(&term), within.clone(), Order::Newest, limit)?
        {
            let is_unread =
                r#"kind = 'chat' AND author_id <> ? AND payload NOT LIKE '%"attribution":{%'"#;
            let Query { condition, params, .. } = rows.and(is_unread, Some(reader));
            let sql = format!("SELECT COUNT(*) FROM entries WHERE workspace = ? AND {condition}");
            count += self.rows(&sql, &params, |mut row| row.take())?.pop().unwrap_or(0);
            let Some(last) = last else { break };
            (within.end, limit) = (last, LARGEST_FETCH.min(limit * 4));
        }
        Ok(count.min(most))
    }
}
