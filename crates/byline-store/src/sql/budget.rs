//! How long a read may go on.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::{Result, StoreError};

/// Ends when its time is up, or when the read's caller has gone. The default has no time limit.
#[derive(Clone, Default)]
pub struct Budget(Arc<State>);

#[derive(Default)]
struct State {
    time: Option<Duration>,
    /// Waiting for a thread costs a read none of its time.
    started: OnceLock<Instant>,
    is_cancelled: AtomicBool,
}

impl Budget {
    pub fn of(time: Duration) -> Self {
        Self(Arc::new(State { time: Some(time), ..State::default() }))
    }

    pub fn check(&self) -> Result<()> {
        let State { time, started, is_cancelled } = &*self.0;
        let is_late = time.is_some_and(|time| started.get_or_init(Instant::now).elapsed() > time);
        match is_late || is_cancelled.load(Ordering::Relaxed) {
            true => Err(StoreError::OutOfTime),
            false => Ok(()),
        }
    }

    pub(crate) fn time(&self) -> Option<Duration> {
        self.0.time
    }

    pub(crate) fn cancel_on_drop(&self) -> impl Drop + use<> {
        struct Guard(Budget);
        impl Drop for Guard {
            fn drop(&mut self) {
                self.0.0.is_cancelled.store(true, Ordering::Relaxed);
            }
        }
        Guard(self.clone())
    }
}
