//! A length of time, as a rule writes it.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use byline_types::invalid::{Invalid, Quoted};
use byline_types::serde_as_text;
use byline_types::time::DAY;
use jiff::{SignedDuration, Span, SpanRelativeTo};

const LONGEST: Duration = DAY.saturating_mul(366);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimeSpan(pub Duration);

impl FromStr for TimeSpan {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let span = text.trim().parse::<Span>();
        let signed = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
        let duration = signed.ok().and_then(|signed| Duration::try_from(signed).ok());
        duration.filter(|span| !span.is_zero() && *span <= LONGEST).map(Self).ok_or_else(|| {
            let text = Quoted(text);
            Invalid::input(format!("{text} is not a time such as 90s, 30m or 7d, of up to a year"))
        })
    }
}

impl fmt::Display for TimeSpan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#}", SignedDuration::try_from(self.0).unwrap_or_default())
    }
}

serde_as_text!(TimeSpan, "description": "A length of time, such as 90s, 30m, 12h or 7d.");
