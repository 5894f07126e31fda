//! Brings what this process holds of each workspace up to what other processes have written.

use std::collections::HashMap;
use std::sync::Arc;

use byline_types::id::Seq;
use byline_types::{Timestamp, limits};
use parking_lot::Mutex;

use crate::readers::Readers;
use crate::recent::{Advance, Recent};
use crate::sql::Mode;
use crate::{Scan, Tx, WorkspaceKey};

/// What the store shares with the threads that hear of other nodes' writes.
pub(crate) struct Known {
    pub readers: Readers,
    workspaces: Mutex<HashMap<WorkspaceKey, Arc<Recent>>>,
}

impl Known {
    pub(crate) fn new(readers: Readers) -> Self {
        Self { readers, workspaces: Mutex::default() }
    }

    pub(crate) fn recent(&self, workspace: WorkspaceKey) -> Arc<Recent> {
        Arc::clone(self.workspaces.lock().entry(workspace).or_default())
    }

    /// Reads the entries up to a head that has been heard of, once for all of this process's readers.
    /// `done` is dropped afterwards. If it fails, the next look at the heads tries again.
    pub(crate) fn catch_up(&self, workspace: WorkspaceKey, head: Seq, done: impl Send + 'static) {
        let recent = self.recent(workspace);
        if head <= recent.head() {
            return;
        }
        self.readers.run(Box::new(move |connection| {
            let _done = done;
            let _ = connection.transaction(Mode::Read, |connection| {
                let place = (workspace, Arc::clone(&recent));
                let tx = Tx::enter(connection, place, Mode::Read, Timestamp::EPOCH)?;
                if tx.head() > recent.head() {
                    recent.advance(missed(&tx, recent.head()));
                }
                Ok(())
            });
        }));
    }
}

/// If they are too many, or cannot be read, each reader goes to the database itself.
fn missed(tx: &Tx, after: Seq) -> Advance {
    let advance = |after, entries| Advance { head: tx.base, access: tx.access(), after, entries };
    let (mut entries, mut bytes) = (Vec::new(), 0);
    for entry in tx.entries(Scan { after: Some(after), ..Scan::default() }) {
        let Some(entry) = entry.ok().filter(|_| bytes < limits::PAGE_BYTES) else {
            return advance(tx.head(), Vec::new());
        };
        bytes += entry.json.len();
        entries.push(entry);
    }
    advance(after, entries)
}
