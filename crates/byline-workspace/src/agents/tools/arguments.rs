//! Reads a tool's arguments. As on the command line, a name will do for an id, and a span for a time.

use byline_core::moment;
use byline_types::json;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::documents::lookup;
use crate::kernel::{Reading, Result};

pub type Arguments = Map<String, Value>;

/// What each such argument's description ends with.
pub(super) const OTHER_FORMS: [(&str, &str); 4] = [
    ("threadId", "Id or title."),
    ("artifactId", "Id or name."),
    ("since", "A time, a date, or a span ago such as 7d."),
    ("until", "Like since."),
];

pub(super) fn parse<T: DeserializeOwned>(op: &Reading, arguments: &Arguments) -> Result<T> {
    let mut exact = arguments.clone();
    for (name, value) in &mut exact {
        let Some(text) = value.as_str() else { continue };
        *value = match name.as_str() {
            "threadId" => json!(lookup::thread(op, text)?),
            "artifactId" => json!(lookup::artifact(op, text)?),
            "since" | "until" => {
                json!(moment::past_in_utc(text, op.now()).map_err(|wrong| wrong.at(name))?)
            }
            _ => continue,
        };
    }
    Ok(json::read(&exact)?)
}
