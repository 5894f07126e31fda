//! A queue for each of many keys, so that whoever asks for much waits behind only themselves.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A place in a lane, which is given back when this is dropped.
pub(crate) type Place = Option<OwnedSemaphorePermit>;

pub(crate) struct Lanes<K> {
    width: usize,
    state: Mutex<State<K>>,
}

struct State<K> {
    lanes: HashMap<K, Weak<Semaphore>>,
    prune_at: usize,
}

impl<K: Eq + Hash> Lanes<K> {
    /// Each lane has this many places.
    pub(crate) fn new(width: usize) -> Self {
        Self { width, state: Mutex::new(State { lanes: HashMap::new(), prune_at: 1024 }) }
    }

    pub(crate) async fn enter(&self, key: K) -> Place {
        self.lane(key).acquire_owned().await.ok()
    }

    /// `None` if the lane is full.
    pub(crate) fn try_enter(&self, key: K) -> Place {
        self.lane(key).try_acquire_owned().ok()
    }

    fn lane(&self, key: K) -> Arc<Semaphore> {
        let mut state = self.state.lock();
        if state.lanes.len() >= state.prune_at {
            state.lanes.retain(|_, lane| lane.strong_count() > 0);
            state.prune_at = state.lanes.len() * 2 + 1024;
        }
        let known = state.lanes.entry(key).or_default();
        known.upgrade().unwrap_or_else(|| {
            let lane = Arc::new(Semaphore::new(self.width));
            *known = Arc::downgrade(&lane);
            lane
        })
    }
}
