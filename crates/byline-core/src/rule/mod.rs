//! Rules: their one file format, and every decision about them that needs no database.

mod check;
mod condition;
mod format;
mod index;
mod pattern;
mod rights;
mod schedule;
mod source;
mod template;
mod time_span;

pub use self::check::{Compiled, Matcher};
pub use self::condition::{Condition, Scope};
pub use self::format::*;
pub use self::index::RuleIndex;
pub use self::pattern::{MatchedEntry, Progress};
pub use self::schedule::Schedule;
pub use self::source::{digest, mistake_at, read};
pub use self::template::{Script, render, render_json, render_script};
pub use self::time_span::TimeSpan;

/// The JSON Schema of a rule, for editors. They read draft 7 best.
pub fn schema() -> serde_json::Value {
    let generator = schemars::generate::SchemaSettings::draft07().into_generator();
    let mut schema = generator.into_root_schema_for::<Definition>().to_value();
    // A step's common fields lie beside its own, and schemars then lets any other field through.
    let step = &mut schema["definitions"]["Step"];
    let common = step["properties"].as_object().cloned().unwrap_or_default();
    for variant in step["oneOf"].as_array_mut().into_iter().flatten() {
        common.keys().for_each(|name| variant["properties"][name] = true.into());
        variant["additionalProperties"] = false.into();
    }
    schema
}

/// The rules that Byline ships as examples, each a name and its text.
pub const EXAMPLES: [(&str, &str); 5] = [
    ("release-approval", include_str!("../../rules/release-approval.toml")),
    ("unanswered-question", include_str!("../../rules/unanswered-question.toml")),
    ("triage", include_str!("../../rules/triage.toml")),
    ("weekly-digest", include_str!("../../rules/weekly-digest.toml")),
    ("incident-webhook", include_str!("../../rules/incident-webhook.toml")),
];
