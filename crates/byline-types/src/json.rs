//! The one way in for a caller's JSON, so that every route and both databases refuse alike.

use std::collections::HashSet;
use std::ops::Range;

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::invalid::{Quoted, in_plain_words};
use crate::{Invalid, limits};

/// Parses a body, refusing what is malformed, nested too deep or holds NUL, and what would not be
/// kept as it was written: a repeated key, or a number with too many digits.
pub fn parse(bytes: &[u8]) -> Result<Value, Invalid> {
    parse_batch(bytes, usize::MAX)
}

/// Like [`parse`], and refuses an array of more than `most` items before building any of them.
pub fn parse_batch(bytes: &[u8], most: usize) -> Result<Value, Invalid> {
    parse_within(bytes, most, limits::JSON_VALUES)
}

/// Like [`parse`], with a lower limit on the number of values.
pub fn parse_small(bytes: &[u8], most_values: usize) -> Result<Value, Invalid> {
    parse_within(bytes, usize::MAX, most_values)
}

/// For JSON from outside that cannot be asked for again. A number with too many digits becomes a
/// string of them, of a repeated key the last counts, and what cannot be stored becomes U+FFFD.
pub fn parse_foreign(bytes: &[u8]) -> Result<Value, Invalid> {
    let text = &with_storable_escapes(foreign_text(bytes));
    let (mut quoted, mut at) = (String::new(), 0);
    for number in survey(text, limits::DELIVERY_VALUES)?.inexact {
        quoted.extend([&text[at..number.start], "\"", &text[number.clone()], "\""]);
        at = number.end;
    }
    value_of(&(quoted + &text[at..]))
}

/// Text from outside, with U+FFFD for NUL and for what is not UTF-8.
pub fn foreign_text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace('\0', "\u{fffd}")
}

/// Replaces each escape for NUL, or for half of a surrogate pair, which a sender leaves by cutting a text.
fn with_storable_escapes(mut text: String) -> String {
    const ESCAPE: usize = r"\u0000".len();
    let unit = |text: &str, at: usize| {
        u16::from_str_radix(text.get(at..at + ESCAPE)?.strip_prefix(r"\u")?, 16).ok()
    };
    let mut at = 0;
    while let Some(found) = text.as_bytes().iter().skip(at).position(|byte| *byte == b'\\') {
        at += found;
        at += match (unit(&text, at), unit(&text, at + ESCAPE)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => 2 * ESCAPE,
            (Some(0 | 0xd800..0xe000), _) => {
                text.replace_range(at..at + ESCAPE, r"\ufffd");
                ESCAPE
            }
            _ => 2,
        };
    }
    text
}

/// Checks JSON that Byline has made against the limits on what it is sent.
pub fn check_size(text: &str) -> Result<(), Invalid> {
    survey(text, limits::JSON_VALUES).map(drop)
}

fn parse_within(bytes: &[u8], most: usize, most_values: usize) -> Result<Value, Invalid> {
    let text = utf8(bytes)?;
    let Survey { items, keys, inexact } = survey(text, most_values)?;
    if items > most && text.trim_start().starts_with('[') {
        return Err(Invalid::too_large(format!("a batch may hold at most {most} entries")));
    }
    let value = value_of(text)?;
    let fault = match inexact.first() {
        Some(number) => format!(
            "the number {} has more digits than can be kept; write it as a string",
            Quoted(&text[number.clone()])
        ),
        None if count_keys(&value) < keys => {
            format!("the key {} is there twice in one object", Quoted(&repeated_key(text)?))
        }
        None => return Ok(value),
    };
    Err(Invalid::new("invalid_json", fault))
}

fn utf8(bytes: &[u8]) -> Result<&str, Invalid> {
    str::from_utf8(bytes).map_err(|error| {
        Invalid::new("invalid_utf8", format!("the body is not valid UTF-8: {error}"))
    })
}

fn value_of(text: &str) -> Result<Value, Invalid> {
    serde_json::from_str(text).map_err(|error| {
        Invalid::new("invalid_json", format!("the body is not valid JSON: {error}"))
    })
}

/// Reads a typed value, naming the field that is wrong.
pub fn read<'de, T, D>(source: D) -> Result<T, Invalid>
where
    T: DeserializeOwned,
    D: serde::Deserializer<'de>,
{
    serde_path_to_error::deserialize(source).map_err(|error| {
        // serde quotes the offending value in full, and that may be megabytes long.
        let message = error.to_string();
        Invalid::input(in_plain_words(&message[..message.floor_char_boundary(400)]))
    })
}

/// PostgreSQL cannot store NUL in text, so Byline stores it on neither database.
pub fn nul_refused() -> Invalid {
    Invalid::new("nul_character", "text may not contain the NUL character (U+0000)")
}

enum Token {
    Open,
    Close,
    Comma,
    /// The string before a colon, with its quotes.
    Key(Range<usize>),
    Number(Range<usize>),
}

/// Goes through a text once, allocating nothing. It need not be valid JSON.
fn scan(text: &str, mut each: impl FnMut(Token) -> Result<(), Invalid>) -> Result<(), Invalid> {
    let (bytes, mut at, mut string) = (text.as_bytes(), 0, 0..0);
    while let Some(byte) = bytes.get(at) {
        let start = at;
        at += 1;
        match byte {
            0 => return Err(nul_refused()),
            b'"' => {
                while let Some(byte) = bytes.get(at) {
                    at += 1;
                    match byte {
                        b'"' => break,
                        0 => return Err(nul_refused()),
                        b'\\' if bytes[at..].starts_with(b"u0000") => return Err(nul_refused()),
                        b'\\' => at += 1,
                        _ => {}
                    }
                }
                string = start..at;
            }
            b'[' | b'{' => each(Token::Open)?,
            b']' | b'}' => each(Token::Close)?,
            b',' => each(Token::Comma)?,
            b':' => each(Token::Key(string.clone()))?,
            b'-' | b'0'..=b'9' => {
                let is_part = |byte: &&u8| byte.is_ascii_digit() || b".eE+-".contains(byte);
                at += bytes[at..].iter().take_while(is_part).count();
                each(Token::Number(start..at))?
            }
            _ => {}
        }
    }
    Ok(())
}

struct Survey {
    /// At the top level.
    items: usize,
    keys: usize,
    inexact: Vec<Range<usize>>,
}

/// Refuses deep nesting, NUL and too many values, before anything is parsed.
fn survey(text: &str, most_values: usize) -> Result<Survey, Invalid> {
    let mut survey = Survey { items: 1, keys: 0, inexact: Vec::new() };
    let (mut depth, mut values) = (0usize, 1);
    scan(text, |token| {
        values += usize::from(matches!(token, Token::Open | Token::Comma));
        match token {
            _ if values > most_values => {
                return Err(Invalid::too_large(format!(
                    "JSON may hold at most {most_values} values"
                )));
            }
            Token::Open if depth == limits::JSON_DEPTH => return Err(too_deep()),
            Token::Open => depth += 1,
            Token::Close => depth = depth.saturating_sub(1),
            Token::Comma => survey.items += usize::from(depth == 1),
            Token::Key(_) => survey.keys += 1,
            // Text that is not JSON may hold any number of them between two commas.
            Token::Number(at) if survey.inexact.len() < values && !is_exact(&text[at.clone()]) => {
                survey.inexact.push(at)
            }
            Token::Number(_) => {}
        }
        Ok(())
    })?;
    Ok(survey)
}

/// Whether it fits a 64-bit integer, or is a 64-bit float written with at most the 17 digits that
/// tell one from the next. What is no number at all is left to the parser.
fn is_exact(number: &str) -> bool {
    let is_short = number.len() <= 15 && !number.contains(['e', 'E']);
    if is_short || number.parse::<i64>().is_ok() || number.parse::<u64>().is_ok() {
        return true;
    }
    let digits = |number: &str| {
        let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
        mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
    };
    let (Ok(float), written) = (number.parse::<f64>(), digits(number)) else { return true };
    written.len() <= 17
        && [format!("{float:e}"), format!("{float:.*e}", written.len().saturating_sub(1))]
            .iter()
            .any(|kept| digits(kept) == written)
}

fn count_keys(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.iter().map(count_keys).sum(),
        Value::Object(fields) => fields.len() + fields.values().map(count_keys).sum::<usize>(),
        _ => 0,
    }
}

/// The first key that one object has twice.
fn repeated_key(text: &str) -> Result<String, Invalid> {
    let (mut open, mut repeated) = (Vec::<HashSet<String>>::new(), None);
    scan(text, |token| {
        match token {
            Token::Open => open.push(HashSet::new()),
            Token::Close => drop(open.pop()),
            Token::Key(at) if repeated.is_none() => {
                let key = serde_json::from_str(&text[at]).unwrap_or_default();
                repeated = open.last_mut().and_then(|keys| keys.replace(key));
            }
            Token::Key(_) | Token::Comma | Token::Number(_) => {}
        }
        Ok(())
    })?;
    Ok(repeated.unwrap_or_default())
}

fn too_deep() -> Invalid {
    Invalid::new("too_deep", format!("JSON may be nested at most {} deep", limits::JSON_DEPTH))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn nested(depth: usize) -> Vec<u8> {
        ["[".repeat(depth), "]".repeat(depth)].concat().into_bytes()
    }

    #[test]
    fn each_fault_has_its_own_code() {
        let cases: &[(&[u8], Option<&str>)] = &[
            (br#"{"a": 1}"#, None),
            (br#"{"a": "#, Some("invalid_json")),
            (br#""\ud800""#, Some("invalid_json")),
            (b"\"\xff\"", Some("invalid_utf8")),
            (br#"{"a\u0000": 1}"#, Some("nul_character")),
            (b"\"a\0\"", Some("nul_character")),
            (br#""a backslash, then u0000: \\u0000""#, None),
            (br#"{"a": {"a": 1}, "b": [{"a": 2}, {"a": ":"}]}"#, None),
            (br#"{"a": 1, "\u0061": 2}"#, Some("invalid_json")),
            (
                b"[18446744073709551615, -9223372036854775808, 1e300, 0e5, 1.50000000000000000000]",
                None,
            ),
            (b"[0.10000000000000001, 0.30000000000000004, 5e-324]", None),
            (b"18446744073709551616", Some("invalid_json")),
            (b"9007199254740993.0", Some("invalid_json")),
            (b"3.14159265358979323846", Some("invalid_json")),
            (b"1e-400", Some("invalid_json")),
            (&nested(64), None),
            (&nested(65), Some("too_deep")),
            (&[br#""\""#.as_slice(), &nested(100), b"\""].concat(), None),
        ];
        for (body, code) in cases {
            let found = parse(body).err().map(|invalid| invalid.code);
            assert_eq!(found, *code, "{}", String::from_utf8_lossy(body));
        }
    }

    #[test]
    fn a_repeated_key_is_named() {
        let invalid = parse(br#"{"id": 1, "owner": {"id": 2, "port": 1, "port": 2}}"#).unwrap_err();
        assert_eq!(invalid.message, r#"the key "port" is there twice in one object"#);
    }

    #[test]
    fn foreign_json_keeps_a_long_number_as_its_digits() {
        let parsed = parse_foreign(br#"{"id": 123456789012345678901234567890, "n": 1.5}"#);
        assert_eq!(
            parsed,
            Ok(serde_json::json!({"id": "123456789012345678901234567890", "n": 1.5}))
        );
    }

    #[test]
    fn foreign_json_loses_only_what_cannot_be_stored() {
        let parsed = parse_foreign(br#"["a\u0000", "\\u0000", "\ud83d\ude00\ud83d", "\ude00"]"#);
        let expected = serde_json::json!(["a\u{fffd}", "\\u0000", "😀\u{fffd}", "\u{fffd}"]);
        assert_eq!(parsed, Ok(expected));
    }

    #[test]
    fn a_wrong_type_is_named_in_plain_words() {
        let fault = |value: Value| read::<crate::api::NewBudget, _>(value).unwrap_err().message;
        assert_eq!(
            fault(serde_json::json!({"period": "day", "tokens": 1.5})),
            "tokens: the number `1.5` was given, expected a whole number"
        );
        assert_eq!(fault(Value::Bool(true)), "boolean `true` was given, expected an object");
    }
}
