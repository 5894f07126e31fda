//! Errors, as RFC 9457 problems.

use serde_json::{Map, Value};

answer! {
    /// Why a request failed.
    pub struct Problem {
        /// The name of the HTTP status.
        pub title: String,
        pub status: u16,
        /// A stable name for the cause, for programs.
        pub code: String,
        /// The cause and the remedy, for people.
        pub detail: String,
        /// More facts, by `code`: the `tier` and `policy` of a refusal, for example.
        #[serde(flatten)]
        pub more: Map<String, Value>,
    }
}
