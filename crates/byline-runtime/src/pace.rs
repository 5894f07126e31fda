//! How soon the workers hear of a commit.

use std::time::{Duration, Instant};

use byline_workspace::Subscription;

/// A busy log is looked at no more often than this.
const REST: Duration = Duration::from_millis(10);
/// A log is busy after this many commits in a row, each within [`REST`] of the last look.
const BUSY: u32 = 32;

/// Tells at once of a quiet log's commit. A busy one's entries are better taken many at a time.
pub(crate) struct Pace {
    changes: Subscription,
    in_a_row: u32,
}

impl Pace {
    pub(crate) fn new(changes: Subscription) -> Self {
        Self { changes, in_a_row: 0 }
    }

    /// Waits for the log to grow.
    pub(crate) async fn wait(&mut self) {
        if self.in_a_row == BUSY {
            tokio::time::sleep(REST).await;
        }
        let began = Instant::now();
        let _ = self.changes.changed().await;
        self.in_a_row = if began.elapsed() < REST { BUSY.min(self.in_a_row + 1) } else { 0 };
    }
}
