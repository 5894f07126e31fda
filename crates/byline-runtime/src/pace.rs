//! When a worker next looks at the log.

use std::time::{Duration, Instant};

use byline_types::Timestamp;
use byline_workspace::{Caller, Subscription, Workspaces};

/// A busy log is looked at no more often than this.
const REST: Duration = Duration::from_millis(10);
/// A log is busy after this many commits in a row, each within [`REST`] of the last look.
const BUSY: u32 = 32;

/// Wakes a worker at once for a quiet log. A busy one's entries are better taken many at a time.
pub(crate) struct Pace {
    workspaces: Workspaces,
    changes: Subscription,
    in_a_row: u32,
}

impl Pace {
    /// Make it before the first look, so that no commit falls between the two.
    pub(crate) fn new(workspaces: &Workspaces, worker: &Caller) -> Self {
        let changes = workspaces.changes(worker.workspace());
        Self { workspaces: workspaces.clone(), changes, in_a_row: 0 }
    }

    /// Waits for the log to grow, or until `due`.
    pub(crate) async fn wait(&mut self, due: Option<Timestamp>) {
        if self.in_a_row == BUSY {
            tokio::time::sleep(REST).await;
        }
        let began = Instant::now();
        tokio::select! {
            _ = self.changes.changed() => {}
            () = self.workspaces.clock().sleep_until(due.unwrap_or_default()), if due.is_some() => {}
        }
        self.in_a_row = if began.elapsed() < REST { BUSY.min(self.in_a_row + 1) } else { 0 };
    }
}
