//! When a cron schedule is due.

use byline_types::Timestamp;
use byline_types::invalid::Quoted;
use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use jiff::tz::TimeZone;

#[derive(Clone, Debug)]
pub struct Schedule {
    cron: Cron,
    zone: TimeZone,
}

/// UTC, by default.
pub(super) fn time_zone(name: Option<&str>) -> Result<TimeZone, String> {
    let name = name.unwrap_or("UTC");
    TimeZone::get(name)
        .map_err(|_| format!("{} is not a time zone such as Europe/Berlin", Quoted(name)))
}

impl Schedule {
    /// A fault comes with the field that it is in.
    pub(super) fn new(cron: &str, zone: Option<&str>) -> Result<Self, (&'static str, String)> {
        let zone = time_zone(zone).map_err(|fault| ("time_zone", fault))?;
        let parser = CronParser::builder()
            .seconds(Seconds::Optional)
            .year(Year::Disallowed)
            .fixed_time_rule(FixedTimeRule::NoWildcard);
        let cron = parser.build().parse(cron).map_err(|error| ("schedule", error.to_string()))?;
        let schedule = Self { cron, zone };
        match schedule.next_after(Timestamp::EPOCH) {
            Some(_) => Ok(schedule),
            None => Err(("schedule", "this day never comes".into())),
        }
    }

    /// A time of day that the clocks skip is due when they jump, and one that they repeat is due once.
    pub fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        let start = jiff::Timestamp::from_second(time.millis().div_euclid(1000)).ok()?;
        let next =
            self.cron.find_next_occurrence(&start.to_zoned_datetime(self.zone.clone()), false);
        Some(Timestamp::from_millis(next.ok()?.timestamp().as_millisecond()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(cron: &str, from: &str, expected: [&str; 2]) {
        let schedule = Schedule::new(cron, Some("America/New_York")).unwrap();
        let first = schedule.next_after(from.parse().unwrap()).unwrap();
        let second = schedule.next_after(first + std::time::Duration::from_millis(7)).unwrap();
        assert_eq!([first, second], expected.map(|time| time.parse().unwrap()));
    }

    #[test]
    fn a_time_that_the_clocks_repeat_is_due_once() {
        check("30 1 * * *", "2026-11-01T00:00Z", ["2026-11-01T05:30Z", "2026-11-02T06:30Z"]);
    }

    #[test]
    fn a_time_that_the_clocks_skip_is_still_due() {
        check("30 2 * * *", "2026-03-08T00:00Z", ["2026-03-08T07:00Z", "2026-03-09T06:30Z"]);
    }
}
