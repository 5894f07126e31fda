//! Erases what is left of deleted messages, a moment after they were deleted.

use std::time::{Duration, Instant};

use byline_workspace::oversight::redaction::deletion;
use byline_workspace::{Caller, Result, Workspaces};
use futures_util::future::BoxFuture;

use crate::worker::{ListensTo, Next, Worker};

/// Deletions gather for this long.
const GATHER: Duration = Duration::from_millis(500);
/// A sweep rewrites the search index, so the next waits this many times as long as it took.
const REST_FACTOR: u32 = 20;

pub(crate) struct Sweeper {
    pub workspaces: Workspaces,
    pub system: Caller,
    pub rests_until: Instant,
}

impl Worker for Sweeper {
    fn name() -> &'static str {
        "sweeper"
    }

    fn listens() -> ListensTo {
        ListensTo::Entries { after: GATHER }
    }

    fn step(&mut self) -> BoxFuture<'_, Result<Next>> {
        Box::pin(async {
            let started = Instant::now();
            if started >= self.rests_until {
                if !deletion::sweep(&self.workspaces, &self.system).await? {
                    return Ok(Next::At(None));
                }
                self.rests_until = Instant::now() + GATHER.max(started.elapsed() * REST_FACTOR);
            }
            Ok(Next::After(self.rests_until.saturating_duration_since(Instant::now())))
        })
    }
}
