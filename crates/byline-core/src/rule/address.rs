//! The path and the query that an `http` step puts below its destination's address.

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Scope;
use super::filters::percent_encoded;
use super::template::{self, Part};
use crate::mask::Mask;

/// Stands for a value with no text, until the segments have been checked.
const EMPTY: &str = "\0";
const LONGEST: usize = 8 * 1024;

/// Both are encoded already, and either may be empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Below {
    pub path: String,
    pub query: String,
}

impl Below {
    pub(super) fn fill(
        (path, fields): (Option<&str>, &Map<String, Value>),
        scope: &Scope,
        mask: &Mask,
    ) -> Result<Self, String> {
        let in_path = |fault| format!("path: {fault}");
        let parts = template::render_parts(path.unwrap_or_default(), scope, true);
        let encode = |part: Part| match part {
            Part::Written(text) => text,
            Part::Value(text) if text.is_empty() => EMPTY.into(),
            Part::Value(text) => percent_encoded(&mask.apply(&text)),
        };
        let whole: String = parts.map_err(in_path)?.into_iter().map(encode).collect();
        let (path, query) = whole.trim().split_once('?').unwrap_or((whole.trim(), ""));
        path.split('/').try_for_each(check_segment).map_err(in_path)?;

        let mut pairs = Vec::from_iter((!query.is_empty()).then(|| query.replace(EMPTY, "")));
        for (name, value) in fields {
            let source = value.as_str().map_or_else(|| value.to_string(), String::from);
            let parts = template::render_parts(&source, scope, true);
            let parts = parts.map_err(|fault| format!("query: {fault}"))?;
            let text = mask.apply(&parts.iter().map(Part::text).collect::<String>());
            pairs.push(format!("{}={}", percent_encoded(name), percent_encoded(&text)));
        }
        let below =
            Self { path: path.trim_start_matches('/').replace(EMPTY, ""), query: pairs.join("&") };
        match below.path.len() + below.query.len() > LONGEST {
            true => Err("the path and the query may be 8 KiB together".into()),
            false => Ok(below),
        }
    }
}

/// Some servers decode a segment before they resolve its dots, so none may be hidden in one either.
pub(super) fn check_segment(segment: &str) -> Result<(), String> {
    let filled = segment.replace(EMPTY, "");
    if filled.is_empty() && !segment.is_empty() {
        return Err("a value is empty, which would leave a segment out".into());
    }
    let decoded = percent_decode_str(&filled).decode_utf8_lossy();
    let is_dots = |piece: &str| matches!(piece.split(';').next().map(str::trim), Some("." | ".."));
    match decoded.split(['/', '\\']).any(is_dots) {
        true => Err("no segment may be . or .., which would climb out of the destination".into()),
        false => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fill(path: &str, value: &str) -> Result<String, String> {
        let (scope, mask) = (Scope::new(json!({"a": value})), Mask::new(["s3cret/key".into()]));
        let below = Below::fill((Some(path), &Map::new()), &scope, &mask)?;
        Ok(format!("{}?{}", below.path, below.query))
    }

    #[test]
    fn a_value_stays_one_segment() {
        for (path, value, expected) in [
            ("/issues/{{ a }}/comments", "7", "issues/7/comments?"),
            ("refs/{{ a }}", "a/b?c#d e%", "refs/a%2Fb%3Fc%23d%20e%25?"),
            ("refs/{{ a | urlencode }}", "a/b", "refs/a%2Fb?"),
            ("v{{ a }}?q={{ a }}", "", "v?q="),
            ("search?q={{ a }}&n=1", "../a&b", "search?q=..%2Fa%26b&n=1"),
            ("{{ a }}", "%2e%2e", "%252e%252e?"),
            ("{{ a }}", "v1..v2", "v1..v2?"),
        ] {
            assert_eq!(fill(path, value).as_deref(), Ok(expected));
        }
        assert!(!fill("{{ a }}", "s3cret/key").unwrap().contains("s3cret"));
    }

    #[test]
    fn a_value_cannot_climb_or_vanish() {
        for value in ["..", ".", "../x", "x/..", "..\\x", "..;x", ""] {
            assert!(fill("issues/{{ a }}/comments", value).is_err(), "{value}");
        }
        assert!(fill("issues/{{ a }}{{ a }}", ".").is_err());
        assert!(fill("issues/.{{ a }}", ".").is_err());
    }
}
