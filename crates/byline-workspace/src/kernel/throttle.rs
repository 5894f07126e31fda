//! Limits how often something may happen, for each of many keys.

use std::collections::HashMap;
use std::hash::Hash;
use std::time::Duration;

use parking_lot::Mutex;

/// Allows a burst of `count`, and after that `count` for each `period`.
pub(crate) struct Throttle<K> {
    period: Duration,
    interval: Duration,
    state: Mutex<State<K>>,
}

struct State<K> {
    /// When each key's allowance will be whole again, by the monotonic clock.
    rested_at: HashMap<K, Duration>,
    prune_at: usize,
}

impl<K: Eq + Hash> Throttle<K> {
    pub(crate) fn new(count: u32, period: Duration) -> Self {
        let state = Mutex::new(State { rested_at: HashMap::new(), prune_at: 1024 });
        Self { period, interval: period / count, state }
    }

    /// Counts `count`, or says how long to wait. `now` is the monotonic clock's. It gives how long
    /// the steady rate would have made this one wait.
    pub(crate) fn take(&self, key: K, count: u32, now: Duration) -> Result<Duration, Duration> {
        let mut state = self.state.lock();
        if state.rested_at.len() >= state.prune_at {
            state.rested_at.retain(|_, rested_at| *rested_at > now);
            state.prune_at = state.rested_at.len() * 2 + 1024;
        }
        let rested_at = state.rested_at.entry(key).or_insert(now);
        let next = now.max(*rested_at) + self.interval * count;
        if next > now + self.period {
            return Err(next - now - self.period);
        }
        Ok(std::mem::replace(rested_at, next).saturating_sub(now))
    }

    /// Uncounts what turned out not to be the sort that is limited.
    pub(crate) fn give_back(&self, key: &K, count: u32) {
        if let Some(rested_at) = self.state.lock().rested_at.get_mut(key) {
            *rested_at = rested_at.saturating_sub(self.interval * count);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_followed_by_the_steady_rate() {
        let throttle = Throttle::new(2, Duration::from_secs(1));
        let at = Duration::from_millis;
        assert_eq!(
            [throttle.take("a", 1, at(0)), throttle.take("a", 1, at(0))],
            [Ok(at(0)), Ok(at(500))]
        );
        assert_eq!(throttle.take("a", 1, at(100)), Err(Duration::from_millis(400)));
        assert_eq!(throttle.take("b", 1, at(100)), Ok(at(0)));
        assert_eq!(throttle.take("a", 1, at(500)), Ok(at(500)));
    }
}
