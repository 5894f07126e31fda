//! Ends the runs that have gone silent, and hands over those that ended without saying so.

use std::time::Duration;

use byline_types::Timestamp;
use byline_types::time::HOUR;
use byline_workspace::agents::handover;
use byline_workspace::oversight::retention;
use byline_workspace::{Caller, Result, Workspaces};

use crate::retry::Retry;

/// A busy log is looked at no more often than this.
const REST: Duration = Duration::from_millis(50);

pub(crate) async fn run(workspaces: Workspaces, caller: Caller) {
    let clock = workspaces.clock();
    let mut changes = workspaces.changes(caller.workspace());
    let mut listening_since = clock.now();
    let mut tidy_at = clock.now() + HOUR;
    let mut retry = Retry::default();
    loop {
        changes.mark_unchanged();
        let next = pass(&workspaces, &caller, listening_since, &mut tidy_at).await.unwrap_or_else(
            |error| {
                tracing::error!(%error, "the reconciler cannot work, and will try again");
                // While the database is away, no run can be heard.
                listening_since = clock.now();
                clock.now() + retry.next_wait()
            },
        );
        tokio::time::sleep(REST).await;
        tokio::select! {
            _ = changes.changed() => {}
            () = clock.sleep_until(next) => {}
        }
    }
}

/// Does what is due, and says when something next will be.
async fn pass(
    workspaces: &Workspaces,
    caller: &Caller,
    listening_since: Timestamp,
    tidy_at: &mut Timestamp,
) -> Result<Timestamp> {
    let now = workspaces.clock().now();
    if *tidy_at <= now {
        workspaces.write(caller, retention::prune).await?;
        *tidy_at = now + HOUR;
    }
    let mut next = *tidy_at;
    for (run, deadline) in
        workspaces.read(caller, move |op| handover::deadlines(op, listening_since)).await?
    {
        if deadline <= now {
            workspaces
                .write(caller, move |op| handover::reconcile(op, run, listening_since))
                .await?;
        } else {
            next = next.min(deadline);
        }
    }
    Ok(next)
}
