//! The one source of the time.

use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant, SystemTime};

use byline_types::Timestamp;
use tokio::sync::Notify;

/// The system's time, which a test can move.
#[derive(Clone, Debug, Default)]
pub struct Clock(Arc<Skew>);

#[derive(Debug, Default)]
struct Skew {
    millis: AtomicI64,
    /// How far the time of day has been set back, which is no part of the time that passes.
    set_back: AtomicI64,
    moved: Notify,
}

impl Clock {
    pub fn now(&self) -> Timestamp {
        let elapsed = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let skew = self.0.millis.load(Ordering::SeqCst) - self.0.set_back.load(Ordering::SeqCst);
        Timestamp::from_millis(skew) + elapsed
    }

    /// The time that has passed in this process, however the time of day has been set meanwhile.
    pub fn monotonic(&self) -> Duration {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed() + Duration::from_millis(self.0.millis.load(Ordering::SeqCst).unsigned_abs())
    }

    pub fn set_back(&self, by: Duration) {
        self.0.set_back.fetch_add((Timestamp::EPOCH + by).millis(), Ordering::SeqCst);
    }

    pub fn advance(&self, by: Duration) {
        self.0.millis.fetch_add((Timestamp::EPOCH + by).millis(), Ordering::SeqCst);
        self.0.moved.notify_waiters();
    }

    pub async fn sleep_until(&self, deadline: Timestamp) {
        self.sleep_while(|| deadline.since(self.now())).await;
    }

    pub async fn sleep(&self, duration: Duration) {
        let deadline = self.monotonic() + duration;
        self.sleep_while(|| deadline.saturating_sub(self.monotonic())).await;
    }

    async fn sleep_while(&self, left: impl Fn() -> Duration) {
        loop {
            let (moved, left) = (self.0.moved.notified(), left());
            if left.is_zero() {
                return;
            }
            let _ = tokio::time::timeout(left, moved).await;
        }
    }
}
