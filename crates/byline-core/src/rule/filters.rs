//! The filters that templates have. None can make a result of over 1 MiB.

use byline_types::invalid::Quoted;
use byline_types::limits;
use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};
use minijinja::value::{Kwargs, Value};
use minijinja::{Environment, Error, ErrorKind, State, filters};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::schedule;

pub(super) const FILTERS: [&str; 15] = [
    "date",
    "default",
    "first",
    "int",
    "join",
    "last",
    "length",
    "lower",
    "replace",
    "split",
    "tojson",
    "trim",
    "truncate",
    "upper",
    "urlencode",
];
const MOST_ITEMS: usize = 1_000;
const USUAL_DATE: &str = "%Y-%m-%d %H:%M %Z";
const LONGEST_DATE_FORMAT: usize = 200;
/// All but what RFC 3986 calls unreserved.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(super) fn add_to(environment: &mut Environment) {
    environment.add_filter("date", date);
    environment.add_filter("default", filters::default);
    environment.add_filter("first", |value: Value| filters::first(&defined(value)?));
    environment.add_filter("int", int);
    environment.add_filter("join", join);
    environment.add_filter("last", |value: Value| filters::last(defined(value)?));
    environment.add_filter("length", |value: Value| filters::length(&defined(value)?));
    environment.add_filter("lower", filters::lower);
    environment.add_filter("replace", replace);
    environment.add_filter("split", split);
    environment.add_filter("tojson", to_json);
    environment.add_filter("trim", filters::trim);
    environment.add_filter("truncate", truncate);
    environment.add_filter("upper", filters::upper);
    environment.add_filter("urlencode", urlencode);
}

fn invalid(cause: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidOperation, cause.into())
}

pub(super) fn capped(bytes: usize) -> Result<(), Error> {
    if bytes > limits::ENTRY_BYTES { Err(invalid("the result is over 1 MiB")) } else { Ok(()) }
}

/// Text is itself, null is nothing, and anything else is JSON.
pub(super) fn as_text(value: &Value) -> Result<String, Error> {
    match value.as_str() {
        Some(text) => Ok(text.into()),
        None if value.is_none() => Ok(String::new()),
        None => to_json(value.clone()),
    }
}

fn text_for(filter: &str, value: &Value) -> Result<String, Error> {
    match value.as_object() {
        Some(_) => Err(invalid(format!("{filter} takes text; use tojson first"))),
        None => as_text(value),
    }
}

fn defined(value: Value) -> Result<Value, Error> {
    if value.is_undefined() { Err(ErrorKind::UndefinedError.into()) } else { Ok(value) }
}

fn to_json(value: Value) -> Result<String, Error> {
    let json = serde_json::to_string(&defined(value)?).unwrap_or_default();
    capped(json.len()).map(|()| json)
}

fn int(
    state: &State,
    value: Value,
    default: Option<Value>,
    base: Option<u32>,
    named: Kwargs,
) -> Result<Value, Error> {
    let wrong = |error| {
        value.as_str().map_or(error, |text| invalid(format!("{} is not a number", Quoted(text))))
    };
    filters::int(state, &value, default, base, named).map_err(wrong)
}

fn join(list: Value, separator: Option<&str>) -> Result<String, Error> {
    let items: Vec<_> = defined(list)?.try_iter()?.take(MOST_ITEMS + 1).collect();
    if items.len() > MOST_ITEMS {
        return Err(invalid("join takes up to 1000 items"));
    }
    let mut joined = String::new();
    for (index, item) in items.iter().enumerate() {
        joined += separator.filter(|_| index > 0).unwrap_or_default();
        joined += &as_text(item)?;
        capped(joined.len())?;
    }
    Ok(joined)
}

fn truncate(value: Value, characters: usize) -> Result<String, Error> {
    let text = text_for("truncate", &value)?;
    let cut = text.char_indices().nth(characters).map(|(end, _)| format!("{}…", &text[..end]));
    Ok(cut.unwrap_or(text))
}

fn replace(value: Value, old: Value, new: Value) -> Result<String, Error> {
    let (text, old, new) = (text_for("replace", &value)?, as_text(&old)?, as_text(&new)?);
    if old.is_empty() {
        return Ok(text);
    }
    let count = text.matches(&old).count();
    capped(text.len() - count * old.len() + count.saturating_mul(new.len()))?;
    Ok(text.replace(&old, &new))
}

fn split(value: Value, separator: Option<&str>) -> Result<Vec<String>, Error> {
    let text = text_for("split", &value)?;
    capped(text.len())?;
    match separator {
        Some("") => Err(invalid("split takes a separator that is not empty")),
        Some(separator) => Ok(text.split(separator).map(String::from).collect()),
        None => Ok(text.split_whitespace().map(String::from).collect()),
    }
}

pub(super) fn percent_encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// The result is marked, so that an address does not encode it again.
fn urlencode(value: Value) -> Result<Value, Error> {
    let encoded = percent_encoded(&text_for("urlencode", &value)?);
    capped(encoded.len()).map(|()| Value::from_safe_string(encoded))
}

fn date(
    value: Value,
    format: Option<&str>,
    zone: Option<&str>,
    named: Kwargs,
) -> Result<String, Error> {
    let format = named.get::<Option<&str>>("format")?.or(format);
    let zone = named.get::<Option<&str>>("time_zone")?.or(zone);
    named.assert_all_used()?;
    format_date(&text_for("date", &value)?, format, zone).map_err(invalid)
}

pub(super) fn format_date(
    time: &str,
    format: Option<&str>,
    zone: Option<&str>,
) -> Result<String, String> {
    let (zone, format) = (schedule::time_zone(zone)?, format.unwrap_or(USUAL_DATE));
    if format.len() > LONGEST_DATE_FORMAT {
        return Err(format!("a date's format may be {LONGEST_DATE_FORMAT} bytes long"));
    }
    let time = read_time(time.trim(), &zone)
        .ok_or("date takes a time such as 2030-01-31T09:00:00Z, or seconds since 1970")?;
    jiff::fmt::strtime::format(format, &time.to_zoned_datetime(zone))
        .map_err(|error| error.to_string())
}

/// A time that names no offset is in `zone`.
fn read_time(text: &str, zone: &TimeZone) -> Option<Timestamp> {
    if let Some(seconds) = text.parse::<f64>().ok().filter(|seconds| seconds.is_finite()) {
        return Timestamp::from_second(seconds as i64).ok();
    }
    text.parse().ok().or_else(|| zone.to_timestamp(text.parse::<civil::DateTime>().ok()?).ok())
}
