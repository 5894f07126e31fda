//! The one source of the time.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, SystemTime};

use byline_types::Timestamp;
use tokio::sync::Notify;

/// The system's time, which a test can move forward.
#[derive(Clone, Debug, Default)]
pub struct Clock(Arc<Skew>);

#[derive(Debug, Default)]
struct Skew {
    millis: AtomicI64,
    moved: Notify,
}

impl Clock {
    pub fn now(&self) -> Timestamp {
        let elapsed = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Timestamp::from_millis(self.0.millis.load(Ordering::SeqCst)) + elapsed
    }

    pub fn advance(&self, by: Duration) {
        self.0.millis.fetch_add((Timestamp::EPOCH + by).millis(), Ordering::SeqCst);
        self.0.moved.notify_waiters();
    }

    pub async fn sleep_until(&self, deadline: Timestamp) {
        loop {
            let moved = self.0.moved.notified();
            let left = deadline.since(self.now());
            if left.is_zero() {
                return;
            }
            let _ = tokio::time::timeout(left, moved).await;
        }
    }

    pub async fn sleep(&self, duration: Duration) {
        self.sleep_until(self.now() + duration).await;
    }
}
