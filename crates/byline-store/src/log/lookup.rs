//! Looks entries up in the log's index: what is filed, what is not yet, and what this transaction
//! has appended.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::ops::Range;

use byline_types::Timestamp;
use byline_types::api::Order;
use byline_types::id::{Seq, ThreadId};

use super::unfiled::{Facets, Index, SPAN_ENTRIES, Term};
use crate::sql::{Field, Value, direction};
use crate::{Result, Tx};

/// Threads, each with the `seq` of its latest entry.
type Activity = Vec<(ThreadId, Seq)>;

impl Tx<'_> {
    /// Reads the unfiled index, which may reach beyond the committed head that it is given with.
    fn with_unfiled<T>(&self, read: impl FnOnce(&Index, Seq) -> T) -> Result<T> {
        let (unfiled, head) = (self.unfiled(), self.base.seq);
        self.query(|connection| {
            Ok(read(&*unfiled.up_to(head, connection, self.workspace())?, head))
        })
    }

    /// Up to `limit` of the `seq`s within a range that have a term, from one end.
    pub(super) fn lookup(
        &self,
        term: &Term,
        within: Range<Seq>,
        order: Order,
        limit: usize,
    ) -> Result<Vec<Seq>> {
        let mut newer = self.with_unfiled(|index, head| {
            let seqs = index.postings.get(term).map_or(&[][..], |seqs| seqs);
            let seqs = &seqs[..seqs.partition_point(|seq| *seq < within.end && *seq <= head)];
            let seqs = &seqs[seqs.partition_point(|seq| *seq < within.start)..];
            match order {
                Order::Oldest => seqs[..limit.min(seqs.len())].to_vec(),
                Order::Newest => seqs[seqs.len().saturating_sub(limit)..].to_vec(),
            }
        })?;
        let has_term = |facets: &Facets| facets.terms().any(|own| own == *term);
        newer.extend(
            (self.state.borrow().staged.iter().map(Facets::of))
                .filter(|facets| within.contains(&facets.seq) && has_term(facets))
                .map(|facets| facets.seq),
        );
        let filed = within.start..within.end.min(self.base.filed + 1);
        let mut seqs = match order {
            Order::Oldest => [self.lookup_filed(term, filed, order, limit)?, newer].concat(),
            Order::Newest => {
                newer.reverse();
                let older =
                    self.lookup_filed(term, filed, order, limit.saturating_sub(newer.len()))?;
                [newer, older].concat()
            }
        };
        seqs.truncate(limit);
        Ok(seqs)
    }

    /// At least `least`, if there are so many.
    fn lookup_filed(
        &self,
        term: &Term,
        mut within: Range<Seq>,
        order: Order,
        least: usize,
    ) -> Result<Vec<Seq>> {
        const FORWARD: &str = "SELECT seqs FROM postings WHERE workspace = ? AND term = ? \
            AND first_seq >= COALESCE((SELECT first_seq FROM postings \
              WHERE workspace = ? AND term = ? AND first_seq <= ? ORDER BY first_seq DESC LIMIT 1), 0) \
            ORDER BY first_seq LIMIT ?";
        const BACK: &str = "SELECT seqs FROM postings WHERE workspace = ? AND term = ? \
            AND first_seq < ? ORDER BY first_seq DESC LIMIT ?";
        let (workspace, term) =
            (Value::Int(self.workspace().0), Value::Text(term.to_string().into()));
        let (mut found, mut most_rows) = (Vec::new(), 2 + least as i64 / 64);
        while found.len() < least && within.start.max(1) < within.end {
            let (sql, mut params) = match order {
                Order::Oldest => (
                    FORWARD,
                    vec![term.clone(), workspace.clone(), term.clone(), within.start.to_value()],
                ),
                Order::Newest => (BACK, vec![term.clone(), within.end.to_value()]),
            };
            params.push(Value::Int(most_rows));
            let rows = self.rows(sql, &params, |mut row| row.take::<Vec<Seq>>())?;
            let is_last = (rows.len() as i64) < most_rows;
            let mut seqs = rows.concat();
            seqs.sort_unstable();
            let rest = match (order, &seqs[..]) {
                (Order::Oldest, [.., last]) if !is_last => last + 1..within.end,
                (Order::Newest, [first, ..]) if !is_last => within.start..*first,
                _ => 0..0,
            };
            seqs.retain(|seq| within.contains(seq));
            if order == Order::Newest {
                seqs.reverse();
            }
            found.extend(seqs);
            (within, most_rows) = (rest, most_rows * 4);
        }
        Ok(found)
    }

    /// The `seq` of a thread's latest entry, or 0.
    pub fn thread_tail(&self, thread: ThreadId) -> Result<Seq> {
        Ok(self.lookup(&Term::Thread(thread), 1..Seq::MAX, Order::Newest, 1)?.pop().unwrap_or(0))
    }

    /// A range that holds every entry that was stored from `since` on and before `until`.
    pub fn seqs_between(
        &self,
        since: Option<Timestamp>,
        until: Option<Timestamp>,
    ) -> Result<Range<Seq>> {
        if since.is_none() && until.is_none() {
            return Ok(1..Seq::MAX);
        }
        let since = since.unwrap_or(Timestamp::from_millis(i64::MIN));
        let until = until.unwrap_or(Timestamp::from_millis(i64::MAX));
        let sql = "SELECT MIN(first_seq), MAX(last_seq) FROM time_spans \
                   WHERE workspace = ? AND latest >= ? AND earliest < ?";
        let filed = self.rows(sql, &[since.to_value(), until.to_value()], |mut row| {
            Ok([row.take::<Option<Seq>>()?, row.take()?])
        })?;
        let mut ends: Vec<Seq> = filed.into_iter().flatten().flatten().collect();
        self.with_unfiled(|index, _| {
            let spans =
                index.spans.iter().filter(|span| span.latest >= since && span.earliest < until);
            ends.extend(spans.flat_map(|span| [span.first_seq, span.last_seq]));
        })?;
        let ends = ends.iter().min().zip(ends.iter().max());
        // Both ends are moved in as far as their own spans tell.
        let mut exact = Vec::new();
        for (order, from) in ends.into_iter().flat_map(|(first, last)| {
            [(Order::Oldest, *first), (Order::Newest, last - SPAN_ENTRIES)]
        }) {
            let sql = format!(
                "SELECT seq FROM entries WHERE workspace = ? AND seq BETWEEN ? AND ? AND ts >= ? AND ts < ? \
                 ORDER BY seq {} LIMIT 1",
                direction(order)
            );
            let bounds =
                [from, from + SPAN_ENTRIES, since.millis(), until.millis()].map(Value::Int);
            let own_end = if order == Order::Oldest { from } else { from + SPAN_ENTRIES };
            exact.push(self.rows(&sql, &bounds, |mut row| row.take())?.pop().unwrap_or(own_end));
        }
        exact.extend(self.state.borrow().staged.iter().map(|row| row.entry.seq));
        let ends = exact.iter().min().zip(exact.iter().max());
        Ok(ends.map_or(1..1, |(first, last)| *first..last + 1))
    }

    /// The `seq` of the latest entry in or about each of these threads.
    pub fn activity_of(&self, threads: &[ThreadId]) -> Result<HashMap<ThreadId, Seq>> {
        let among = self.is_among("thread_id", "TEXT");
        let sql =
            format!("SELECT thread_id, seq FROM thread_activity WHERE workspace = ? AND {among}");
        let ids: serde_json::Value = threads.iter().map(ThreadId::to_string).collect();
        let filed = self.rows(&sql, &[ids.to_value()], |mut row| Ok((row.take()?, row.take()?)))?;
        let mut latest: HashMap<_, _> = filed.into_iter().collect();
        self.with_unfiled(|index, _| {
            latest.extend(threads.iter().filter_map(|id| Some((*id, *index.activity.get(id)?))));
        })?;
        Ok(latest)
    }

    /// Some threads whose latest entry is before `before`, with that entry's `seq`, the latest first.
    /// It also gives the `before` for the next ones, if there may be any.
    pub fn threads_by_activity(
        &self,
        before: Seq,
        limit: usize,
    ) -> Result<(Activity, Option<Seq>)> {
        let filed = self.base.filed;
        if before > filed + 1 {
            let mut threads: Vec<_> = self.with_unfiled(|index, _| {
                let threads = index.activity.iter().map(|(thread, seq)| (*thread, *seq));
                threads.filter(|(_, seq)| *seq < before).collect()
            })?;
            threads.sort_unstable_by_key(|(_, seq)| Reverse(*seq));
            threads.truncate(limit);
            let next = threads.get(limit - 1).map_or(filed + 1, |(_, seq)| *seq);
            return Ok((threads, Some(next)));
        }
        let sql = "SELECT thread_id, seq FROM thread_activity WHERE workspace = ? AND seq < ? \
                   ORDER BY seq DESC LIMIT ?";
        let params = [before.to_value(), Value::Int(limit as i64)];
        let mut threads = self.rows(sql, &params, |mut row| Ok((row.take()?, row.take()?)))?;
        let next = threads.get(limit - 1).map(|(_, seq)| *seq);
        self.with_unfiled(|index, _| threads.retain(|(id, _)| !index.activity.contains_key(id)))?;
        Ok((threads, next))
    }
}
