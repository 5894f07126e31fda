//! Sets aside an entry or a row that a worker fails on, so that the rest of its work goes on.

use std::time::Duration;

use byline_access::WritePermit;
use byline_store::tables::TroubleRow;
use byline_types::entry::Fact;
use byline_types::id::ThreadId;
use byline_types::time::HOUR;
use byline_types::{Backoff, Timestamp};

use crate::kernel::error::{Result, unless_it_panics};
use crate::kernel::operation::{Reading, Writing};

const BACKOFF: Backoff = Backoff { first: Duration::from_millis(500), factor: 4, longest: HOUR };
/// Fewer failures may be the database's, and pass.
const REPORTED_AT: u32 = 3;
/// An entry is given up after this many, which take about two hours. A row stays due, and is tried
/// every hour.
const MOST_FOR_AN_ENTRY: u32 = 9;

/// What a worker has set aside.
pub(crate) struct Troubles {
    worker: &'static str,
    /// Whether anything is, which spares most passes a query for each item.
    has_any: bool,
}

impl Troubles {
    pub(crate) fn of(op: &Reading, worker: &'static str) -> Result<Self> {
        Ok(Self { worker, has_any: op.tx.first(TroubleRow::of(worker))?.is_some() })
    }

    pub(crate) fn count(&self, op: &Reading) -> Result<i64> {
        Ok(if self.has_any { op.tx.count(TroubleRow::of(self.worker))? } else { 0 })
    }

    fn find(&self, op: &Reading, item: &str) -> Result<Option<TroubleRow>> {
        let row =
            self.has_any.then(|| op.tx.first(TroubleRow::at(self.worker.into(), item.into())));
        Ok(row.transpose()?.flatten())
    }

    /// When an item that is `due` may be tried.
    pub(crate) fn due(
        &self,
        op: &Reading,
        item: impl ToString,
        due: Timestamp,
    ) -> Result<Timestamp> {
        Ok(self.find(op, &item.to_string())?.map_or(due, |row| row.due_at.max(due)))
    }

    /// For a worker that follows the log: the item that is to be tried again next.
    pub(crate) fn next(&self, op: &Reading) -> Result<Option<TroubleRow>> {
        Ok(self.has_any.then(|| op.tx.next_trouble(self.worker)).transpose()?.flatten())
    }

    /// Does the work for a row. If it fails, it alone is undone, and the error is when to try again.
    pub(crate) fn attempt<T>(
        &self,
        (op, permit): (&Writing, &WritePermit),
        (item, thread): (impl ToString, Option<ThreadId>),
        work: impl FnOnce() -> Result<T>,
    ) -> Result<Result<T, Timestamp>> {
        self.attempt_up_to(u32::MAX, (op, permit), (item.to_string(), thread), work)
    }

    /// The same for an entry, which the worker's cursor then passes. [`Self::next`] gives it again.
    pub(crate) fn attempt_entry(
        &self,
        with: (&Writing, &WritePermit),
        place: (String, Option<ThreadId>),
        work: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        self.attempt_up_to(MOST_FOR_AN_ENTRY, with, place, work).map(drop)
    }

    fn attempt_up_to<T>(
        &self,
        most: u32,
        (op, permit): (&Writing, &WritePermit),
        (item, thread): (String, Option<ThreadId>),
        work: impl FnOnce() -> Result<T>,
    ) -> Result<Result<T, Timestamp>> {
        let earlier = self.find(op, &item)?;
        if let Some(row) = earlier.as_ref().filter(|row| row.due_at > op.now()) {
            return Ok(Err(row.due_at));
        }
        let error = match op.attempt(|| unless_it_panics(work))? {
            Err(error) if op.is_unprepared() => return Err(error),
            Err(error) => error,
            Ok(value) => {
                earlier.iter().try_for_each(|row| op.with(permit).delete(row))?;
                return Ok(Ok(value));
            }
        };
        let (worker, failures) = (self.worker, earlier.map_or(1, |row| row.failures + 1));
        let workspace = op.caller.slug();
        tracing::error!(%error, workspace, worker, item, failures, "a worker failed on this, and goes on without it");
        if failures == REPORTED_AT {
            metrics::counter!("byline_set_aside_total", "worker" => worker).increment(1);
            op.log_at(
                permit,
                thread,
                None,
                Fact::WorkSetAside { worker: worker.into(), item: item.clone() },
            )?;
        }
        let row = TroubleRow {
            worker: worker.into(),
            item,
            failures,
            due_at: op.now() + BACKOFF.after(failures),
        };
        if failures < most { op.with(permit).put(&row) } else { op.with(permit).delete(&row) }?;
        Ok(Err(row.due_at))
    }
}
