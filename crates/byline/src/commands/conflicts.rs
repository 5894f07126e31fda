//! Shows where a revert clashes with later work.

use byline_client::Error;
use byline_client::api::Conflict;
use serde_json::Value;

use super::transcript::quote;

/// The same error, whose message goes on to show its conflicts.
pub fn explained(error: Error) -> Error {
    let Error::Problem(mut problem) = error else { return error };
    let conflicts = problem.more.get("conflicts").cloned().unwrap_or_default();
    for conflict in serde_json::from_value::<Vec<Conflict>>(conflicts).unwrap_or_default() {
        let side = |side: Option<Value>| match side {
            Some(Value::String(text)) => quote(&text),
            Some(other) => quote(&other.to_string()),
            None => String::new(),
        };
        let place = conflict.line.map(|line| format!("line {line}")).or(conflict.path);
        problem.detail += &format!(
            "\nAt {}, it now reads:\n{}and before that change it read:\n{}",
            place.unwrap_or_default(),
            side(conflict.current),
            side(conflict.yours).trim_end()
        );
    }
    Error::Problem(problem)
}
