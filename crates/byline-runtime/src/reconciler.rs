//! Ends the runs that have gone silent, and hands over those that ended without saying so.

use byline_types::Timestamp;
use byline_workspace::agents::handover;
use byline_workspace::{Caller, Result, Workspaces};
use futures_util::future::BoxFuture;

use crate::worker::{ListensTo, Next, Worker};

pub(crate) struct Reconciler {
    pub workspaces: Workspaces,
    pub system: Caller,
    /// While the database is away, no run can be heard.
    pub listening_since: Timestamp,
}

impl Worker for Reconciler {
    fn name() -> &'static str {
        "reconciler"
    }

    fn listens() -> ListensTo {
        ListensTo::News
    }

    fn step(&mut self) -> BoxFuture<'_, Result<Next>> {
        Box::pin(async {
            let (Self { workspaces, system, .. }, since) = (&*self, self.listening_since);
            let deadlines =
                workspaces.read(system, move |op| handover::deadlines(op, since)).await?;
            let now = workspaces.clock().now();
            for &(run, _) in deadlines.iter().filter(|(_, deadline)| *deadline <= now) {
                workspaces.write(system, move |op| handover::reconcile(op, run, since)).await?;
            }
            Ok(Next::At(deadlines.into_iter().map(|(_, deadline)| deadline).min()))
        })
    }

    fn note_outage(&mut self) {
        self.listening_since = self.workspaces.clock().now();
    }
}
