//! The values in Slack's JSON, read as loosely as a decade of exports and apps has written them.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use byline_types::Invalid;
use serde::de::{self, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

const MOST_RECORDS: usize = 500_000;
const RECORD_BYTES: usize = 4 * 1024 * 1024;
const MICROS: i64 = 1_000_000;

/// The records of a file that holds a list of objects.
pub fn records<'a, T: Deserialize<'a>>(
    path: &'a str,
    json: &'a str,
) -> Result<impl Iterator<Item = Result<T, Invalid>>, Invalid> {
    let Records(records) = serde_json::from_str(json)
        .map_err(|error| Invalid::input(format!("{path} is not Slack's JSON: {error}")))?;
    Ok(records.into_iter().zip(1..).map(move |(record, number): (_, usize)| {
        parse(record.get()).map_err(|why| Invalid::input(format!("{path}, record {number}: {why}")))
    }))
}

fn parse<'a, T: Deserialize<'a>>(record: &'a str) -> Result<T, String> {
    if record.len() > RECORD_BYTES {
        return Err("it is over the limit of 4 MiB".into());
    }
    if !record.starts_with('{') {
        return Err("it is not an object".into());
    }
    serde_json::from_str(record).map_err(|error| format!("{error} of the record"))
}

/// A list that is counted as it is read, so that a file of tiny records cannot fill memory.
struct Records<'a>(Vec<&'a RawValue>);

impl<'a> Deserialize<'a> for Records<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        struct Counting<'a>(PhantomData<&'a ()>);

        impl<'a> Visitor<'a> for Counting<'a> {
            type Value = Records<'a>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a list of records")
            }

            fn visit_seq<A: SeqAccess<'a>>(self, mut list: A) -> Result<Records<'a>, A::Error> {
                let mut records = Vec::new();
                while let Some(record) = list.next_element()? {
                    if records.len() == MOST_RECORDS {
                        return Err(de::Error::custom("it passes the limit of 500,000 records"));
                    }
                    records.push(record);
                }
                Ok(Records(records))
            }
        }

        deserializer.deserialize_seq(Counting(PhantomData))
    }
}

/// A string or a number, as text that Byline can store. Any other value is empty.
#[derive(Clone, Debug, Default)]
pub struct Text(String);

impl Text {
    pub fn of(value: &RawValue) -> Self {
        let json = value.get();
        Self(match json.bytes().next() {
            // Read as bytes, a string may hold half an emoji, as one that an app cut short does.
            Some(b'"') => serde_json::Deserializer::from_str(json)
                .deserialize_bytes(Lossy)
                .unwrap_or_default(),
            Some(b'-' | b'0'..=b'9') => json.into(),
            _ => String::new(),
        })
    }

    pub fn filled(&self) -> Option<&str> {
        Some(self.0.trim()).filter(|text| !text.is_empty())
    }
}

struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).replace('\0', "\u{fffd}"))
    }
}

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(Self::of)
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// A message's time in microseconds. Within a conversation, that is also its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ts(i64);

impl Ts {
    /// Reads Slack's form, such as `1700000000.000100`.
    pub fn parse(text: &str) -> Option<Self> {
        let (seconds, fraction) = text.split_once('.').unwrap_or((text, ""));
        let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
        if !digits(seconds) || !digits(fraction) || seconds.len() > 11 {
            return None;
        }
        let micros: i64 = format!("{fraction:0<6.6}").parse().ok()?;
        let ts = seconds.parse::<i64>().ok()? * MICROS + micros;
        // Zero is how Slack says that there is none.
        (ts > 0).then_some(Self(ts))
    }

    /// Reads the form that is written to an attribution.
    pub fn from_rfc3339(text: &str) -> Option<Self> {
        text.parse().ok().map(|time: jiff::Timestamp| Self(time.as_microsecond()))
    }
}

impl fmt::Display for Ts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.6}", jiff::Timestamp::from_microsecond(self.0).unwrap_or_default())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ts_keeps_every_microsecond_through_an_attribution() {
        let cases = [
            ("1700000000.000100", Some("2023-11-14T22:13:20.000100Z")),
            ("1700000000.0001", Some("2023-11-14T22:13:20.000100Z")),
            ("1700000000", Some("2023-11-14T22:13:20.000000Z")),
            ("99999999999.9999999", Some("5138-11-16T09:46:39.999999Z")),
            ("0000000000.000000", None),
            ("1700000000000", None),
            ("-1.5", None),
            ("1.7e9", None),
            ("", None),
        ];
        for (text, written) in cases {
            assert_eq!(Ts::parse(text).map(|ts| ts.to_string()).as_deref(), written, "{text}");
            assert_eq!(written.and_then(Ts::from_rfc3339), Ts::parse(text), "{text}");
        }
    }

    #[test]
    fn any_value_reads_as_text_that_can_be_stored() {
        let cases = [
            (r#""a\/b \u00e9""#, "a/b é"),
            (r#""a\u0000b""#, "a\u{fffd}b"),
            (r#""cut \ud83d""#, "cut \u{fffd}\u{fffd}\u{fffd}"),
            ("1700000000.000100", "1700000000.000100"),
            ("null", ""),
            ("[1]", ""),
        ];
        for (json, text) in cases {
            assert_eq!(&*serde_json::from_str::<Text>(json).unwrap(), text);
        }
    }

    #[test]
    fn a_file_that_is_no_list_of_records_is_refused_by_name() {
        let many = format!("[{}{{}}]", "{},".repeat(MOST_RECORDS));
        let large = format!(r#"[{{}},{{"text":"{}"}}]"#, "x".repeat(RECORD_BYTES));
        let cases = [
            ("", "day.json is not Slack's JSON: EOF"),
            ("{}", "expected a list of records"),
            ("[{}, 7]", "day.json, record 2: it is not an object"),
            (&many, "limit of 500,000 records"),
            (&large, "day.json, record 2: it is over the limit of 4 MiB"),
        ];
        for (json, expected) in cases {
            let read = records::<Text>("day.json", json)
                .and_then(|records| records.collect::<Result<Vec<_>, _>>());
            let message = read.unwrap_err().message;
            assert!(message.contains(expected), "{message}");
        }
    }
}
