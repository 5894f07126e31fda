//! How long a worker waits after the database has failed it.

use std::time::{Duration, Instant};

use byline_types::Backoff;

const BACKOFF: Backoff =
    Backoff { first: Duration::from_millis(250), factor: 2, longest: Duration::from_secs(1) };
/// A failure this long after the one before is the first of a new outage.
const FORGET_AFTER: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Retry {
    failures: u32,
    failed_at: Option<Instant>,
}

impl Retry {
    /// Counts a failure, and gives the wait before the next attempt.
    pub(crate) fn next_wait(&mut self) -> Duration {
        let is_same_outage = self.failed_at.is_some_and(|at| at.elapsed() < FORGET_AFTER);
        self.failures = if is_same_outage { self.failures.saturating_add(1) } else { 1 };
        self.failed_at = Some(Instant::now());
        BACKOFF.after(self.failures)
    }
}
