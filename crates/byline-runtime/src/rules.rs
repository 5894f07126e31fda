//! One workspace's rules: one loop fires them, and another takes their runs through their steps.

use std::collections::HashMap;

use byline_types::Timestamp;
use byline_types::id::{RuleRunId, Seq};
use byline_workspace::automation::{executor, triggers};
use byline_workspace::{Caller, Result, Workspaces};
use tokio::task::JoinSet;

use crate::delivery;
use crate::pace::Pace;
use crate::retry::Retry;

pub(crate) async fn fire(workspaces: Workspaces, system: Caller) {
    let (mut pace, mut seen) = (Pace::new(&workspaces, &system), 0);
    let mut retry = Retry::default();
    loop {
        let next = fire_what_is_due(&workspaces, &system, &mut seen).await;
        pace.wait(or_retry(&workspaces, &mut retry, next)).await;
    }
}

/// Says when to look again, if the log stays quiet.
async fn fire_what_is_due(
    workspaces: &Workspaces,
    system: &Caller,
    seen: &mut Seq,
) -> Result<Option<Timestamp>> {
    loop {
        let from = *seen;
        let scan = workspaces.read(system, move |op| triggers::scan_log(op, from)).await?;
        let (through, next_due, goes_on) =
            (scan.through, scan.next_due, scan.has_work || scan.has_more);
        if scan.has_work {
            workspaces.write(system, move |op| triggers::advance(op, &scan)).await?;
        }
        *seen = through;
        workspaces.note_position("rules", system.workspace(), through);
        if !goes_on {
            return Ok(next_due);
        }
    }
}

fn or_retry(
    workspaces: &Workspaces,
    retry: &mut Retry,
    next: Result<Option<Timestamp>>,
) -> Option<Timestamp> {
    next.unwrap_or_else(|error| {
        tracing::error!(%error, "the rules cannot work, and will try again");
        Some(workspaces.clock().now() + retry.next_wait())
    })
}

pub(crate) async fn step(workspaces: Workspaces, system: Caller) {
    let (mut pace, mut requests) = (Pace::new(&workspaces, &system), JoinSet::new());
    let mut troubled = HashMap::new();
    let mut retry = Retry::default();
    loop {
        let next =
            take_due_steps(&workspaces, &system, &mut requests, &mut troubled, &mut retry).await;
        tokio::select! {
            () = pace.wait(or_retry(&workspaces, &mut retry, next)) => {}
            Some(_) = requests.join_next() => {}
        }
    }
}

/// `troubled` holds the runs whose step the database refused, and when to try each again, so that
/// one of them delays no other.
async fn take_due_steps(
    workspaces: &Workspaces,
    system: &Caller,
    requests: &mut JoinSet<()>,
    troubled: &mut HashMap<RuleRunId, Timestamp>,
    retry: &mut Retry,
) -> Result<Option<Timestamp>> {
    loop {
        let (agenda, now) =
            (workspaces.read(system, executor::agenda).await?, workspaces.clock().now());
        troubled.retain(|_, until| *until > now);
        let agenda =
            agenda.into_iter().map(|(id, due)| (id, troubled.get(&id).copied().unwrap_or(due)));
        let (due, later): (Vec<_>, Vec<_>) = agenda.partition(|(_, due)| *due <= now);
        if due.is_empty() {
            return Ok(later.into_iter().map(|(_, due)| due).min());
        }
        let steps = due
            .into_iter()
            .map(async |(id, _)| (id, executor::take_step(workspaces, system, id).await));
        for (id, step) in futures_util::future::join_all(steps).await {
            match step {
                Ok(None) => {}
                Ok(Some(request)) => {
                    requests.spawn(delivery::send(workspaces.clone(), system.clone(), request));
                }
                Err(error) => {
                    tracing::error!(%error, run = %id, "a rule's step cannot be stored, and will be tried again");
                    troubled.insert(id, now + retry.next_wait());
                }
            }
        }
    }
}
