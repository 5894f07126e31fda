//! Keeps the search index up with the log, in the time that appends leave.

use std::time::Duration;

use byline_types::id::Seq;
use byline_workspace::documents::indexing;
use byline_workspace::positions::INDEXER;
use byline_workspace::{Caller, Result, Workspaces};
use futures_util::future::BoxFuture;

use crate::worker::{ListensTo, Next, Worker};

/// New entries gather for this long, so that they are indexed in few commits.
const GATHER: Duration = Duration::from_millis(100);
/// Past this many new entries between two steps, appends need the processor more than the index does.
const FLOOD: Seq = 512;

pub(crate) struct Indexer {
    pub workspaces: Workspaces,
    pub system: Caller,
    /// The log's head at its last step.
    pub head: Seq,
}

impl Worker for Indexer {
    fn name() -> &'static str {
        INDEXER
    }

    fn listens() -> ListensTo {
        ListensTo::Entries { after: GATHER }
    }

    fn step(&mut self) -> BoxFuture<'_, Result<Next>> {
        Box::pin(async {
            let (workspace, positions) = (self.system.workspace(), self.workspaces.positions());
            let latest = self.workspaces.latest(workspace);
            let is_flooded = latest - std::mem::replace(&mut self.head, latest) > FLOOD;
            if is_flooded && !positions.is_awaited(INDEXER, workspace) {
                return Ok(Next::After(GATHER));
            }
            let (through, head) = indexing::step(&self.workspaces, &self.system).await?;
            positions.note(INDEXER, workspace, through);
            Ok(if through < head { Next::Now } else { Next::At(None) })
        })
    }
}
