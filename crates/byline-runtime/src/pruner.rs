//! Deletes what is kept only for a time, once an hour.

use byline_types::time::HOUR;
use byline_workspace::oversight::retention;
use byline_workspace::{Caller, Result, Workspaces};
use futures_util::future::BoxFuture;

use crate::worker::{ListensTo, Next, Worker};

pub(crate) struct Pruner {
    pub workspaces: Workspaces,
    pub system: Caller,
    /// A process that has just started has more pressing work.
    pub has_waited: bool,
}

impl Worker for Pruner {
    fn name() -> &'static str {
        "pruner"
    }

    fn listens() -> ListensTo {
        ListensTo::Nothing
    }

    fn step(&mut self) -> BoxFuture<'_, Result<Next>> {
        Box::pin(async {
            if std::mem::replace(&mut self.has_waited, true) {
                retention::prune(&self.workspaces, &self.system).await?;
            }
            Ok(Next::After(HOUR))
        })
    }
}
