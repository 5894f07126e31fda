//! One workspace's rules: one worker fires them, and another takes their runs through their steps.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use byline_types::id::{RuleRunId, Seq};
use byline_workspace::automation::{executor, triggers};
use byline_workspace::positions::RULES;
use byline_workspace::{Caller, Result, Workspaces};
use futures_util::future::BoxFuture;
use futures_util::stream::{FuturesUnordered, StreamExt};

use crate::delivery;
use crate::worker::{ListensTo, Next, Tasks, Worker};

/// A step that takes longer, as an edit that waits for its turn may, goes on beside the later ones.
const PATIENCE: Duration = Duration::from_millis(100);
/// While this many do, no other is begun.
const MOST_SLOW: usize = 256;

pub(crate) struct Firer {
    pub workspaces: Workspaces,
    pub system: Caller,
    pub seen: Seq,
}

impl Worker for Firer {
    fn name() -> &'static str {
        RULES
    }

    fn listens() -> ListensTo {
        ListensTo::Entries { after: Duration::ZERO }
    }

    fn step(&mut self) -> BoxFuture<'_, Result<Next>> {
        Box::pin(async {
            let (Self { workspaces, system, .. }, seen) = (&*self, self.seen);
            let scan = workspaces.read(system, move |op| triggers::scan_log(op, seen)).await?;
            let next =
                if scan.has_work || scan.has_more { Next::Now } else { Next::At(scan.next_due) };
            let through = match scan.has_work {
                true => workspaces.write(system, move |op| triggers::advance(op, &scan)).await?,
                false => scan.through,
            };
            workspaces.positions().note(RULES, system.workspace(), through);
            self.seen = through;
            Ok(next)
        })
    }
}

pub(crate) struct Stepper {
    pub workspaces: Workspaces,
    pub system: Caller,
    /// The requests, and the slow steps.
    pub tasks: Tasks,
    /// Each step holds its own until it ends.
    pub under_way: HashMap<RuleRunId, Weak<()>>,
}

impl Worker for Stepper {
    fn name() -> &'static str {
        "steps"
    }

    fn listens() -> ListensTo {
        ListensTo::News
    }

    fn step(&mut self) -> BoxFuture<'_, Result<Next>> {
        Box::pin(async {
            let Self { workspaces, system, tasks, under_way } = self;
            under_way.retain(|_, step| step.strong_count() > 0);
            if under_way.len() >= MOST_SLOW {
                return Ok(Next::At(None));
            }
            let slow: Vec<_> = under_way.keys().copied().collect();
            let agenda = workspaces.read(system, move |op| executor::agenda(op, &slow)).await?;
            let (now, mut steps) = (workspaces.clock().now(), FuturesUnordered::new());
            for &(id, _) in agenda.iter().filter(|(_, due)| *due <= now) {
                let (workspaces, system, held) = (workspaces.clone(), system.clone(), Arc::new(()));
                under_way.insert(id, Arc::downgrade(&held));
                steps.push(Box::pin(async move {
                    let _held = held;
                    let request = executor::take_step(&workspaces, &system, id).await?;
                    Ok(request.map(|request| delivery::send(workspaces, system, request)))
                }));
            }
            let mut outcome = Ok(Next::At(agenda.iter().map(|(_, due)| *due).min()));
            let quick = async {
                while let Some(step) = steps.next().await {
                    match step {
                        Ok(sending) => sending.into_iter().for_each(|sending| tasks.spawn(sending)),
                        Err(error) => outcome = Err(error),
                    }
                }
            };
            let _ = tokio::time::timeout(PATIENCE, quick).await;
            for step in steps {
                tasks.spawn(async move {
                    match step.await {
                        Ok(Some(sending)) => sending.await,
                        Ok(None) => {}
                        Err(error) => tracing::error!(%error, "a rule's step will be tried again"),
                    }
                });
            }
            outcome
        })
    }
}
