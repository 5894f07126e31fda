//! One workspace's rules: one worker fires them, and another takes their runs through their steps.

use std::time::Duration;

use byline_types::id::Seq;
use byline_workspace::automation::{executor, triggers};
use byline_workspace::positions::RULES;
use byline_workspace::{Caller, Result, Workspaces};
use futures_util::future::{BoxFuture, join_all};

use crate::delivery;
use crate::worker::{ListensTo, Next, Tasks, Worker};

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
    pub requests: Tasks,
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
            let Self { workspaces, system, requests } = self;
            let (agenda, now) =
                (workspaces.read(system, executor::agenda).await?, workspaces.clock().now());
            let due = agenda.iter().filter(|(_, due)| *due <= now);
            let mut outcome = Ok(Next::At(agenda.iter().map(|(_, due)| *due).min()));
            for step in
                join_all(due.map(|(id, _)| executor::take_step(workspaces, system, *id))).await
            {
                match step {
                    Ok(None) => {}
                    Ok(Some(request)) => {
                        requests.spawn(delivery::send(workspaces.clone(), system.clone(), request))
                    }
                    Err(error) => outcome = Err(error),
                }
            }
            outcome
        })
    }
}
