//! A moment as people type it: a span from now, a date, or a time.

use byline_types::{Invalid, Timestamp};
use jiff::tz::TimeZone;
use jiff::{Span, ZonedDateTime, civil};

/// `towards` gives a span its direction. A date or a time with no offset is in the zone of `now`.
pub fn parse(
    text: &str,
    now: &ZonedDateTime,
    towards: fn(Span) -> Span,
) -> Result<Timestamp, Invalid> {
    let text = text.trim();
    let zoned = match text.parse::<Span>() {
        Ok(span) => now.checked_add(towards(span.abs())),
        Err(_) => match text.parse() {
            Ok(exact) => return Ok(exact),
            Err(_) => text
                .parse()
                .and_then(|local: civil::DateTime| now.time_zone().to_zoned_datetime(local)),
        },
    };
    let wrong = |_| {
        Invalid::input(
            "give a span such as 12h or 30d, a date, or a time such as 2027-01-31T09:00Z",
        )
    };
    Ok(Timestamp::from_millis(zoned.map_err(wrong)?.timestamp().as_millisecond()))
}

pub fn past_in_utc(text: &str, now: Timestamp) -> Result<Timestamp, Invalid> {
    let now = jiff::Timestamp::from_millisecond(now.millis()).unwrap_or_default();
    parse(text, &ZonedDateTime::new(now, TimeZone::UTC), Span::negate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_say_a_week_ago_is_the_same_moment() {
        let now = "2027-01-08T00:00:00Z".parse().unwrap();
        for text in
            ["7d", " 1w ", "-7d", "7 days ago", "168h", "2027-01-01", "2027-01-01T01:00+01:00"]
        {
            assert_eq!(past_in_utc(text, now), "2027-01-01T00:00:00Z".parse(), "{text}");
        }
        assert!(past_in_utc("last week", now).is_err());
    }
}
