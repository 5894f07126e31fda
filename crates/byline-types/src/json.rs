//! The one way in for a caller's JSON, so that every route and both databases refuse alike.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Invalid, limits};

/// Parses a body, refusing what is malformed, nested too deep, or holds NUL.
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

fn parse_within(bytes: &[u8], most: usize, most_values: usize) -> Result<Value, Invalid> {
    let text = str::from_utf8(bytes).map_err(|error| {
        Invalid::new("invalid_utf8", format!("the body is not valid UTF-8: {error}"))
    })?;
    if check_structure(text, most_values)? > most && text.trim_start().starts_with('[') {
        return Err(Invalid::too_large(format!("a batch may hold at most {most} entries")));
    }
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
        Invalid::input(&message[..message.floor_char_boundary(400)])
    })
}

/// PostgreSQL cannot store NUL in text, so Byline stores it on neither database.
pub fn nul_refused() -> Invalid {
    Invalid::new("nul_character", "text may not contain the NUL character (U+0000)")
}

/// Looks for deep nesting and escaped NULs in one pass, before anything is allocated, and counts
/// the items at the top level.
fn check_structure(text: &str, most_values: usize) -> Result<usize, Invalid> {
    let (mut items, mut values) = (1, 1);
    let mut depth = 0usize;
    let mut in_string = false;
    let mut rest = text.as_bytes();
    while let [byte, tail @ ..] = rest {
        rest = tail;
        values += usize::from(!in_string && matches!(byte, b',' | b'[' | b'{'));
        match byte {
            0 => return Err(nul_refused()),
            b'"' => in_string = !in_string,
            b'\\' if tail.starts_with(b"u0000") => return Err(nul_refused()),
            b'\\' => rest = tail.get(1..).unwrap_or_default(),
            b'[' | b'{' if !in_string => {
                depth += 1;
                if depth > limits::JSON_DEPTH {
                    return Err(too_deep());
                }
            }
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            b',' if !in_string && depth == 1 => items += 1,
            _ => {}
        }
    }
    if values > most_values {
        return Err(Invalid::too_large(format!("JSON may hold at most {most_values} values")));
    }
    Ok(items)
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
            (&nested(64), None),
            (&nested(65), Some("too_deep")),
            (&[br#""\""#.as_slice(), &nested(100), b"\""].concat(), None),
        ];
        for (body, code) in cases {
            let found = parse(body).err().map(|invalid| invalid.code);
            assert_eq!(found, *code, "{}", String::from_utf8_lossy(body));
        }
    }
}
