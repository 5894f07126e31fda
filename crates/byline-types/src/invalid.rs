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
