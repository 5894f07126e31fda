//! Keeps the search index up with the log, in the time that appends leave.

use std::time::Duration;

use byline_types::id::Seq;
use byline_workspace::documents::search::{self, IndexBatch};
use byline_workspace::{Caller, Result, Workspaces};

use crate::retry::Retry;

/// New entries gather for this long, so that they are indexed in few commits.
const GATHER: Duration = Duration::from_millis(100);

struct Indexer {
    workspaces: Workspaces,
    caller: Caller,
    /// What was read while the last batch was being stored.
    ahead: Option<IndexBatch>,
}

pub(crate) async fn run(workspaces: Workspaces, caller: Caller) {
    let (workspace, mut is_quiet) = (caller.workspace(), false);
    let mut changes = workspaces.changes(workspace);
    let mut indexer = Indexer { workspaces, caller, ahead: None };
    let mut retry = Retry::default();
    loop {
        changes.mark_unchanged();
        let indexed = indexer.step(std::mem::take(&mut is_quiet)).await;
        if let Ok((through, _)) = indexed {
            indexer.workspaces.note_position("indexer", workspace, through);
        }
        match indexed {
            Ok((through, head)) if through == head => {
                let _ = changes.changed().await;
                tokio::time::sleep(GATHER).await;
            }
            // The index shares the writer with appends, so it gives way while they keep coming.
            Ok(_) if changes.has_changed().unwrap_or(false) => tokio::time::sleep(GATHER).await,
            Ok(_) => is_quiet = true,
            Err(error) => {
                tracing::error!(%error, "the search index cannot be updated, and will be tried again");
                tokio::time::sleep(retry.next_wait()).await;
            }
        }
    }
}

impl Indexer {
    /// Says how far the index then reaches, and where the log ends.
    async fn step(&mut self, is_quiet: bool) -> Result<(Seq, Seq)> {
        let Self { workspaces, caller, ahead } = self;
        let size = if is_quiet { search::LONG_STEP } else { search::SHORT_STEP };
        let gather = |after| workspaces.read(caller, move |op| search::gather(op, after, size));
        let batch = match ahead.take().filter(|_| is_quiet) {
            Some(batch) => batch,
            None => gather(None).await?,
        };
        let through = batch.through;
        let storing = workspaces.write(caller, move |op| search::index(op, batch));
        if !is_quiet {
            return storing.await;
        }
        let (indexed, next) = tokio::join!(storing, gather(Some(through)));
        *ahead = next.ok().filter(|_| matches!(indexed, Ok((reached, _)) if reached == through));
        indexed
    }
}
