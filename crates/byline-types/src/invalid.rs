//! Input that Byline refuses, whoever sends it.

use std::fmt;

/// Bad input: a stable code, and a message that names the cause.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Invalid {
    pub code: &'static str,
    pub message: String,
}

impl Invalid {
    pub const TOO_LARGE: &str = "too_large";

    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    /// A field or parameter whose value makes no sense.
    pub fn input(message: impl Into<String>) -> Self {
        Self::new("invalid_input", message)
    }

    pub fn too_large(message: impl Into<String>) -> Self {
        Self::new(Self::TOO_LARGE, message)
    }

    pub fn not_one_of(text: &str, choices: &[&str]) -> Self {
        Self::input(format!("{} is not one of {}", Quoted(text), choices.join(", ")))
    }

    /// Says where in the input the fault is.
    pub fn at(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

/// Quotes a caller's text in a message: escaped, on one line, and cut short if it is long.
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.char_indices().nth(80) {
            Some((end, _)) => write!(f, "{:?}…", &self.0[..end]),
            None => write!(f, "{:?}", self.0),
        }
    }
}

/// Rewords a parser's message, which speaks of Rust's types.
pub fn in_plain_words(message: &str) -> String {
    let reworded = message
        .replace("invalid digit found in string", "expected a whole number")
        .replace("invalid float literal", "expected a number")
        .replace("cannot parse integer from empty string", "expected a whole number")
        .replace("number too large to fit in target type", "the number is too large")
        .replace("number too small to fit in target type", "the number is too small")
        .replace("provided string was not `true` or `false`", "expected true or false");
    let found = ["invalid type: ", "invalid value: "].iter().find_map(|lead| {
        let (place, rest) = reworded.split_once(lead)?;
        Some((place, rest.rsplit_once(", expected ")?))
    });
    let Some((place, (given, expected))) = found else { return reworded };
    let given = match given.split_once(" `") {
        Some(("floating point" | "integer", number)) => format!("the number `{number}"),
        _ if given == "sequence" => "a list".into(),
        _ if given == "map" => "an object".into(),
        _ => given.into(),
    };
    let (name, rest) = expected.split_at(expected.find(" at line ").unwrap_or(expected.len()));
    let expected = match name {
        "i64" | "i32" => "a whole number",
        "u64" | "usize" => "a whole number, 0 or more",
        "u32" => "a whole number from 0 to 4294967295",
        "u16" => "a whole number from 0 to 65535",
        "a nonzero u16" => "a whole number from 1 to 65535",
        "f64" => "a number",
        "a boolean" => "true or false",
        "a sequence" => "a list",
        "string or map" => "a string",
        _ if name == "a map" || name.starts_with("struct ") || name.contains("enum ") => {
            "an object"
        }
        other => other,
    };
    format!("{place}{given} was given, expected {expected}{rest}")
}
