//! Admits callers' reads a few at a time.
//!
//! A read's result may be megabytes, so only so many may be made and not yet taken. Each credential
//! first waits in a lane, so that one which asks for much delays the others by only a few reads.

use std::hash::{BuildHasher, RandomState};

use byline_types::id::CredentialId;
use tokio::sync::Semaphore;

const LANES: usize = 256;
const IN_A_LANE: usize = 4;
const IN_ALL: usize = 16;

pub(crate) struct ReadLimiter {
    lanes: [Semaphore; LANES],
    all: Semaphore,
    hasher: RandomState,
}

impl Default for ReadLimiter {
    fn default() -> Self {
        Self {
            lanes: std::array::from_fn(|_| Semaphore::new(IN_A_LANE)),
            all: Semaphore::new(IN_ALL),
            hasher: RandomState::new(),
        }
    }
}

impl ReadLimiter {
    /// `reading` must do nothing until it is awaited.
    pub(crate) async fn admit<T>(&self, who: CredentialId, reading: impl Future<Output = T>) -> T {
        let _lane = self.lanes[self.hasher.hash_one(who) as usize % LANES].acquire().await;
        let _place = self.all.acquire().await;
        reading.await
    }
}
