//! Checks content against a kind's JSON Schema, in a bounded time. Alternatives that refer to each
//! other can make a check take exponentially long, and the validator has no limit of its own.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

use byline_types::Invalid;
use byline_types::invalid::Quoted;
use jsonschema::{Keyword, PatternOptions, ValidationError, Validator};
use serde_json::{Value, json};

use crate::kernel::Result;

const CHECKING: Duration = Duration::from_secs(2);
/// Saying where content fails takes memory as well as time. It gets this, and twice what the check took.
const EXPLAINING: Duration = Duration::from_millis(100);
const TIMER: &str = "x-byline-timer";
/// The keywords that lead to other schemas for the same value, or take long by themselves.
const SLOW: [&str; 11] = [
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "$ref",
    "$dynamicRef",
    "$recursiveRef",
    "pattern",
    "uniqueItems",
    "patternProperties",
];
/// Those whose fields are names, and not keywords.
const BY_NAME: [&str; 7] = [
    "properties",
    "patternProperties",
    "$defs",
    "definitions",
    "dependentSchemas",
    "dependencies",
    "dependentRequired",
];

/// A keyword that every value fits, and that unwinds the check once its deadline has passed.
struct Timer(Instant);

impl<'i> Keyword<'i> for Timer {
    fn validate(&self, instance: &'i Value) -> Result<(), ValidationError<'i>> {
        self.is_valid(instance);
        Ok(())
    }

    fn is_valid(&self, _: &'i Value) -> bool {
        if Instant::now() > self.0 {
            resume_unwind(Box::new(()));
        }
        true
    }
}

/// Puts a timer wherever a check may be slow. It goes in `allOf`, which is tried before alternatives.
fn add_timers(schema: &mut Value) {
    let keywords = match schema {
        Value::Array(schemas) => return schemas.iter_mut().for_each(add_timers),
        Value::Object(keywords) => keywords,
        _ => return,
    };
    for (keyword, value) in keywords.iter_mut() {
        match (keyword.as_str(), value) {
            ("const" | "enum", _) => {}
            (keyword, Value::Object(named)) if BY_NAME.contains(&keyword) => {
                named.values_mut().for_each(add_timers)
            }
            (_, value) => add_timers(value),
        }
    }
    // A long list would otherwise be tried first.
    let list =
        keywords.get("enum").filter(|list| list.as_array().is_some_and(|list| list.len() > 16));
    let list = list.is_some().then(|| keywords.shift_remove("enum")).flatten();
    if (list.is_some() || SLOW.iter().any(|keyword| keywords.contains_key(*keyword)))
        && let Value::Array(all) = keywords.entry("allOf").or_insert(json!([]))
    {
        all.push(json!({TIMER: true}));
        all.extend(list.map(|list| json!({"enum": list})));
    }
}

/// Nothing is fetched, and patterns match in linear time.
fn compile(schema: &Value, time: Duration) -> Result<Validator, Invalid> {
    let deadline = Instant::now() + time;
    let options = jsonschema::options().offline().with_pattern_options(PatternOptions::regex());
    let options = options.with_keyword(TIMER, move |_, _, _| Ok(Box::new(Timer(deadline))));
    options.build(schema).map_err(|error| {
        Invalid::new(
            "invalid_schema",
            format!("the schema must be valid, and refer only to itself: {error}"),
        )
    })
}

pub(super) fn check_is_valid(schema: &Value) -> Result<()> {
    Ok(compile(schema, CHECKING).map(drop)?)
}

pub(super) fn check(schema: &Value, kind: &str, content: &Value) -> Result<()> {
    let (mut schema, started) = (schema.clone(), Instant::now());
    add_timers(&mut schema);
    let validator = compile(&schema, CHECKING)?;
    let Ok(is_valid) = catch_unwind(AssertUnwindSafe(|| validator.is_valid(content))) else {
        let message = format!(
            "checking this against the schema of {kind} takes over {} s; an admin can give the \
             kind a schema with fewer nested alternatives",
            CHECKING.as_secs()
        );
        return Err(Invalid::new("schema_too_slow", message).into());
    };
    if is_valid {
        return Ok(());
    }
    let validator = compile(&schema, EXPLAINING + 2 * started.elapsed().min(2 * EXPLAINING))?;
    let explain = || {
        let error = validator.validate(content).err()?;
        Some(format!(": at {}, {}", Quoted(&error.instance_path().to_string()), error.masked()))
    };
    let why = catch_unwind(AssertUnwindSafe(explain)).ok().flatten().unwrap_or_default();
    Err(Invalid::new("schema_mismatch", format!("the content is not a {kind}{why}")).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn timers_change_no_verdict() {
        let schema = json!({
            "properties": {"not": {"$ref": "#/$defs/word"}, "if": {"const": {"not": 1}}},
            "$defs": {"word": {"anyOf": [{"type": "string"}, {"type": "null"}]}},
            "additionalProperties": false,
        });
        let verdict = |content| check(&schema, "note", &content).map_err(|error| error.to_string());
        assert_eq!(verdict(json!({"not": "a", "if": {"not": 1}})), Ok(()));
        assert!(verdict(json!({"not": 1})).unwrap_err().contains(r#"at "/not""#));
        assert!(verdict(json!({"allOf": []})).is_err());
    }

    #[test]
    fn a_mismatch_that_would_take_for_ever_to_explain_is_reported_without_its_place() {
        let level = |depth: u32| {
            let next = json!({"$ref": format!("#/$defs/{}", depth + 1)});
            (
                depth.to_string(),
                if depth == 40 { json!(false) } else { json!({"anyOf": [next, next]}) },
            )
        };
        let schema = json!({"$ref": "#/$defs/0", "$defs": (0..=40).map(level).collect::<Value>()});
        assert_eq!(
            check(&schema, "maze", &json!(1)).unwrap_err().to_string(),
            "the content is not a maze"
        );
    }
}
