//! Instants, as the API writes them. Reading a clock is someone else's job.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::time::Duration;

use crate::invalid::{Invalid, Quoted};
use crate::serde_as_text;

pub const MINUTE: Duration = Duration::from_secs(60);
pub const HOUR: Duration = Duration::from_secs(60 * 60);
pub const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// An instant, to the millisecond. It reads any RFC 3339 time and writes UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(i64);

impl Timestamp {
    pub const EPOCH: Self = Self(0);

    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    pub const fn millis(self) -> i64 {
        self.0
    }

    /// The time since `earlier`, or zero if that is later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(u64::try_from(self.0.saturating_sub(earlier.0)).unwrap_or(0))
    }

    /// The start of the `period` that holds this instant, counting periods from the epoch.
    pub fn floor(self, period: Duration) -> Self {
        Self(self.0 - self.0.rem_euclid(millis(period)))
    }

    /// The start of the UTC month that holds this instant.
    pub fn floor_to_month(self) -> Self {
        let instant = jiff::Timestamp::from_millisecond(self.0).unwrap_or_default();
        let day = jiff::tz::Offset::UTC.to_datetime(instant).day().unsigned_abs();
        self.floor(DAY) - DAY * u32::from(day - 1)
    }

    /// Its UTC day, as in "Friday 2026-12-25".
    pub fn day_in_words(self) -> String {
        let instant = jiff::Timestamp::from_millisecond(self.0).unwrap_or_default();
        instant.strftime("%A %Y-%m-%d").to_string()
    }

    /// The earlier of two optional deadlines.
    pub fn earliest(a: Option<Self>, b: Option<Self>) -> Option<Self> {
        a.into_iter().chain(b).min()
    }
}

fn millis(duration: Duration) -> i64 {
    i64::try_from(duration.as_millis()).unwrap_or(i64::MAX)
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(millis(duration)))
    }
}

impl Sub<Duration> for Timestamp {
    type Output = Self;

    fn sub(self, duration: Duration) -> Self {
        Self(self.0.saturating_sub(millis(duration)))
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let instant = jiff::Timestamp::from_millisecond(self.0).unwrap_or(jiff::Timestamp::MAX);
        write!(f, "{instant:.3}")
    }
}

impl FromStr for Timestamp {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let wrong = || format!("{} is not a time such as 2026-12-25T09:30:00Z", Quoted(text));
        let instant: jiff::Timestamp = text.parse().map_err(|_| Invalid::input(wrong()))?;
        Ok(Self(instant.as_millisecond()))
    }
}

serde_as_text!(Timestamp, "format": "date-time");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_in_any_zone_is_written_as_utc_milliseconds() {
        let time: Timestamp = "2026-12-25T10:30:00+01:00".parse().unwrap();
        assert_eq!(time.to_string(), "2026-12-25T09:30:00.000Z");
    }

    #[test]
    fn a_time_without_a_zone_is_ambiguous() {
        assert!("2026-12-25T10:30:00".parse::<Timestamp>().is_err());
    }
}
