use std::time::Duration;

use byline_access::{IllFormedProof, PermitMismatch, PolicyError, Refusal};
use byline_store::StoreError;
use byline_types::Invalid;
use serde_json::Value;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The one answer for what is absent and what is hidden, so that neither can be told from the other.
const NOT_FOUND: &str = "nothing with that id exists here, or you may not see it";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error("{0}")]
    Unauthenticated(&'static str),
    /// A credential that was once good. Its holder is known, so the attempt is audited.
    #[error("{}", .0.reason.text)]
    Ended(Box<Refusal>),
    #[error("{0}")]
    Refused(Box<Refusal>),
    #[error("{NOT_FOUND}")]
    Hidden(Box<Refusal>),
    #[error("{NOT_FOUND}")]
    NotFound,
    #[error("{message}")]
    Conflict { code: &'static str, message: String, more: Value },
    #[error("{what}; try again in {} s", wait.as_secs() + 1)]
    TooFast { what: &'static str, wait: Duration },
    #[error("this took longer than one read may; ask for less at a time")]
    TooSlow,
    #[error(transparent)]
    Store(StoreError),
    #[error("{0}")]
    Internal(String),
}

impl Error {
    pub fn conflict(code: &'static str, message: impl Into<String>) -> Self {
        Self::Conflict { code, message: message.into(), more: Value::Null }
    }

    /// For a save that was made from `base`, of something that is at `current`. 0 is none.
    pub(crate) fn stale(what: &str, base: i64, current: i64) -> Self {
        let (code, message) = match (base, current) {
            (0, _) => ("name_taken", format!("{what} already exists, and was left as it is")),
            (_, 0) => ("edited", format!("{what} has been removed since you read it")),
            _ => (
                "edited",
                format!("{what} has been edited since you read it, and was left as it is"),
            ),
        };
        Self::Conflict { code, message, more: serde_json::json!({"currentVersion": current}) }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Invalid::input(message).into()
    }

    pub fn refusal(&self) -> Option<&Refusal> {
        match self {
            Self::Ended(refusal) | Self::Refused(refusal) | Self::Hidden(refusal) => Some(refusal),
            _ => None,
        }
    }

    /// Answers a refusal as if the thing were absent.
    pub(crate) fn hidden(self) -> Self {
        if let Self::Refused(refusal) = self { Self::Hidden(refusal) } else { self }
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        if let StoreError::OutOfTime = error { Self::TooSlow } else { Self::Store(error) }
    }
}

impl From<Box<Refusal>> for Error {
    fn from(refusal: Box<Refusal>) -> Self {
        if refusal.hidden { Self::Hidden(refusal) } else { Self::Refused(refusal) }
    }
}

impl From<PolicyError> for Error {
    fn from(error: PolicyError) -> Self {
        Self::Internal(error.to_string())
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        StoreError::from(error).into()
    }
}

impl From<IllFormedProof> for Error {
    fn from(error: IllFormedProof) -> Self {
        Self::Internal(error.to_string())
    }
}

impl From<PermitMismatch> for Error {
    fn from(error: PermitMismatch) -> Self {
        StoreError::from(error).into()
    }
}

/// Takes a panic for the work's own failure, so that it is not tried again as an outage is.
pub(crate) fn unless_it_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let panicked = |_| Err(Error::Internal("it panicked".into()));
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked)
}

impl From<std::fmt::Error> for Error {
    fn from(error: std::fmt::Error) -> Self {
        Self::Internal(error.to_string())
    }
}
