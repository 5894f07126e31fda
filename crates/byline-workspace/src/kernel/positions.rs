//! How far this process's workers have followed each log, for those who wait for them.

use std::collections::HashMap;
use std::time::Duration;

use byline_store::WorkspaceKey;
use byline_types::id::Seq;
use parking_lot::Mutex;
use tokio::sync::{broadcast, watch};

pub const DIRECTOR: &str = "director";
pub const INDEXER: &str = "indexer";
pub const RULES: &str = "rules";

type Key = (&'static str, WorkspaceKey);

pub struct Positions {
    reached: Mutex<HashMap<Key, watch::Sender<Seq>>>,
    awaited: broadcast::Sender<Key>,
}

impl Default for Positions {
    fn default() -> Self {
        Self { reached: Mutex::default(), awaited: broadcast::Sender::new(256) }
    }
}

impl Positions {
    pub fn note(&self, worker: &'static str, workspace: WorkspaceKey, seq: Seq) {
        self.reached.lock().entry((worker, workspace)).or_default().send_replace(seq);
    }

    /// Tells of each worker that someone begins to wait for.
    pub fn awaited(&self) -> broadcast::Receiver<Key> {
        self.awaited.subscribe()
    }

    pub fn is_awaited(&self, worker: &'static str, workspace: WorkspaceKey) -> bool {
        self.reached.lock().get(&(worker, workspace)).is_some_and(|seq| seq.receiver_count() > 0)
    }

    /// Gives a worker some time to get as far as `head`, if this process runs workers. Those of a
    /// new workspace may have yet to start.
    pub(crate) async fn wait_for(&self, key: Key, head: Seq, patience: Duration) {
        let mut reached = self.reached.lock().entry(key).or_default().subscribe();
        if *reached.borrow() < head && self.awaited.send(key).is_ok() {
            let _ = tokio::time::timeout(patience, reached.wait_for(|seq| *seq >= head)).await;
        }
    }

    pub(crate) fn of(&self, key: Key) -> Seq {
        self.reached.lock().get(&key).map_or(0, |seq| *seq.borrow())
    }

    pub(crate) fn all(&self) -> Vec<(Key, Seq)> {
        self.reached.lock().iter().map(|(key, seq)| (*key, *seq.borrow())).collect()
    }
}
