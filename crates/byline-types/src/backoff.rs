//! How long to wait before trying something again.

use std::time::Duration;

/// A wait that grows with each failure, up to a cap.
#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    /// The wait after the first failure.
    pub first: Duration,
    /// Each later wait is this many times the one before.
    pub factor: u32,
    pub longest: Duration,
}

impl Backoff {
    /// The wait after this many failures in a row, counted from 1.
    pub fn after(self, failures: u32) -> Duration {
        let growth = self.factor.saturating_pow(failures.saturating_sub(1));
        self.first.saturating_mul(growth).min(self.longest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_grows_to_its_cap_and_stays_there() {
        let seconds = Duration::from_secs;
        let backoff = Backoff { first: seconds(1), factor: 4, longest: seconds(60) };
        let waits = [1, 2, 3, 4, u32::MAX].map(|failures| backoff.after(failures));
        assert_eq!(waits, [1, 4, 16, 60, 60].map(seconds));
    }
}
