//! Where the workers stand.

use byline_types::Timestamp;
use byline_types::api::Order;
use byline_types::id::Seq;

use crate::sql::{Query, query, record};
use crate::{Result, Tx};

impl Tx<'_> {
    /// How far a worker has followed the log.
    pub fn cursor(&self, worker: &str) -> Result<Seq> {
        Ok(self.get::<CursorRow>(worker.into())?.map_or(0, |cursor| cursor.seq))
    }

    pub fn next_trouble(&self, worker: &str) -> Result<Option<TroubleRow>> {
        Ok(self.select_by(&["due_at"], TroubleRow::of(worker), Order::Oldest, 1)?.pop())
    }
}

record! {
    /// How far a worker has followed the log. It moves in the same transaction as the work.
    CursorRow in "cursors" {
        written_by [FanOut, FireRules]
        key { worker: String }
        seq: Seq,
    }
}

record! {
    /// An entry or a row that a worker has failed on, and goes on without.
    TroubleRow in "troubles" {
        written_by [
            FanOut, ScheduleTurns, FireRules, StepRules, RunSandboxes, ReconcileRuns, Prune
        ]
        key { worker: String, item: String }
        failures: u32,
        /// When it is tried again.
        due_at: Timestamp,
    }
}

impl TroubleRow {
    pub fn of(worker: &str) -> Query<Self> {
        query!("worker = ?", worker.to_owned())
    }

    pub fn due_before(time: Timestamp) -> Query<Self> {
        query!("due_at < ?", time)
    }
}
