//! Rules: their one file format, and every decision about them that needs no database.

mod address;
mod binding;
mod check;
mod condition;
mod filling;
mod filters;
mod format;
mod index;
mod mentions;
mod meter;
mod pattern;
mod pruning;
mod rights;
mod schedule;
mod scope;
mod shape;
mod source;
mod template;
mod template_check;
mod time_span;
mod vocabulary;
mod warnings;

pub use self::address::Below;
pub use self::binding::{Bindings, Named, spelling};
pub use self::check::{Compiled, Matcher};
pub use self::condition::Condition;
pub use self::filling::{Filled, Filling};
pub use self::format::*;
pub use self::index::RuleIndex;
pub use self::meter::Effort;
pub use self::pattern::{MatchedEntry, Progress};
pub use self::schedule::Schedule;
pub use self::scope::Scope;
pub use self::source::{digest, inspect, placed, read};
pub use self::template::{Script, is_literal, render, render_json};
pub use self::time_span::TimeSpan;
pub use self::vocabulary::is_about_a_message;
pub use self::warnings::NO_THREAD;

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
pub const EXAMPLES: [(&str, &str); 9] = [
    ("release-approval", include_str!("../../rules/release-approval.toml")),
    ("file-ticket", include_str!("../../rules/file-ticket.toml")),
    ("page-on-call", include_str!("../../rules/page-on-call.toml")),
    ("deploy", include_str!("../../rules/deploy.toml")),
    ("label-pull-request", include_str!("../../rules/label-pull-request.toml")),
    ("unanswered-question", include_str!("../../rules/unanswered-question.toml")),
    ("triage", include_str!("../../rules/triage.toml")),
    ("weekly-digest", include_str!("../../rules/weekly-digest.toml")),
    ("incident-webhook", include_str!("../../rules/incident-webhook.toml")),
];
