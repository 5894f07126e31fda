//! The names and definitions of connectors' tools.

use byline_types::Invalid;
use byline_types::invalid::Quoted;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

const SEPARATOR: &str = "__";
const LONGEST_NAME: usize = 24;
/// The longest name of a function that every model's server takes.
const LONGEST_FULL_NAME: usize = 64;
const SUFFIX_DIGITS: usize = 8;

/// A connector's name, as it is stored. It begins each of its tools' full names.
pub fn name(typed: &str) -> Result<String, Invalid> {
    let name = typed.trim().to_ascii_lowercase();
    let fits = name.len() <= LONGEST_NAME
        && name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(is_plain)
        && !name.contains(SEPARATOR)
        && !name.ends_with('_');
    fits.then_some(name).ok_or_else(|| {
        Invalid::input(format!(
            "{} cannot name a connector; give up to {LONGEST_NAME} letters, digits, '-' and single \
             '_', beginning with a letter, as in tracker",
            Quoted(typed)
        ))
    })
}

fn is_plain(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

/// `CONNECTOR__TOOL`. A name that models' servers would refuse is respelled, and kept unique.
pub fn full_name(connector: &str, tool: &str) -> String {
    let name = format!("{connector}{SEPARATOR}{tool}");
    if name.len() <= LONGEST_FULL_NAME && name.chars().all(is_plain) {
        return name;
    }
    let plain = name.chars().map(|c| if is_plain(c) { c } else { '_' });
    let start: String = plain.take(LONGEST_FULL_NAME - SUFFIX_DIGITS - 1).collect();
    format!("{start}_{}", &hex::encode(Sha256::digest(tool))[..SUFFIX_DIGITS])
}

/// Whether this has the form of a connector's tool's name, which none of Byline's own has.
pub fn is_full_name(text: &str) -> bool {
    text.len() <= LONGEST_FULL_NAME && text.contains(SEPARATOR) && text.chars().all(is_plain)
}

/// The connector that a full name begins with. A connector's own name is given back.
pub fn of_tool(full_name: &str) -> &str {
    full_name.split_once(SEPARATOR).map_or(full_name, |(connector, _)| connector)
}

/// All that a model is told of a tool besides its name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolDefinition {
    pub description: String,
    pub input_schema: Map<String, Value>,
}

impl ToolDefinition {
    /// A server may give the same schema with its keys in another order.
    fn sorted_schema(&self) -> Value {
        let mut schema = Value::from(self.input_schema.clone());
        schema.sort_all_objects();
        schema
    }

    pub fn digest(&self) -> String {
        hex::encode(Sha256::digest(json!([self.description, self.sorted_schema()]).to_string()))
    }

    /// For comparing two by line.
    pub fn in_lines(&self) -> String {
        format!("{}\n\n{:#}\n", self.description, self.sorted_schema())
    }

    /// The schema without what OpenAI or Anthropic would refuse a whole request for. The tool's own
    /// server still checks the arguments against all of it.
    pub fn schema_for_models(&self) -> Map<String, Value> {
        let mut schema = self.input_schema.clone();
        let mut fields = Map::new();
        for keyword in ["allOf", "anyOf", "oneOf"] {
            let branches = schema.shift_remove(keyword).unwrap_or_default();
            let branches = branches.as_array().into_iter().flatten();
            fields.extend(
                branches.filter_map(|one| one["properties"].as_object().cloned()).flatten(),
            );
        }
        schema.retain(|keyword, _| !["$schema", "enum", "not"].contains(&keyword.as_str()));
        fields.extend(
            schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default(),
        );
        let is_usable = |name: &str| {
            (1..=LONGEST_FULL_NAME).contains(&name.len())
                && name.chars().all(|c| is_plain(c) || c == '.')
        };
        let (fields, odd): (Map<_, _>, Map<_, _>) =
            fields.into_iter().partition(|(name, _)| is_usable(name));
        if !odd.is_empty() {
            let own = schema.get("description").and_then(Value::as_str).unwrap_or_default();
            let description = format!("{own} It also takes these fields: {}", json!(odd));
            schema.insert("description".into(), description.trim().into());
        }
        if let Some(Value::Array(required)) = schema.get_mut("required") {
            required.retain(|name| name.as_str().is_some_and(is_usable));
        }
        schema.extend([("type".into(), "object".into()), ("properties".into(), fields.into())]);
        schema.values_mut().for_each(give_arrays_items);
        schema
    }
}

fn give_arrays_items(schema: &mut Value) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(give_arrays_items),
        Value::Object(keywords) => {
            keywords.values_mut().for_each(give_arrays_items);
            let is_array = |kind: &Value| {
                kind == "array"
                    || kind.as_array().is_some_and(|kinds| kinds.contains(&"array".into()))
            };
            if keywords.get("type").is_some_and(is_array) {
                keywords.entry("items").or_insert(json!({}));
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_schema(schema: Value) -> ToolDefinition {
        ToolDefinition { input_schema: schema.as_object().unwrap().clone(), ..Default::default() }
    }

    #[test]
    fn a_full_name_always_leads_back_to_its_connector() {
        assert_eq!(name(" Issue_Tracker-2 ").unwrap(), "issue_tracker-2");
        for typed in ["", "2fa", "a__b", "a_", "a b", "é", &"a".repeat(25)] {
            assert!(name(typed).is_err(), "{typed}");
        }
        let long = "x".repeat(127);
        let tools =
            ["a_b", "a.b", "a/b", "_a", "a__b", "ü", &format!("{long}1"), &format!("{long}2")];
        let names = tools.map(|tool| full_name("git", tool));
        assert_eq!(names[0], "git__a_b");
        assert!(names.iter().all(|name| is_full_name(name) && of_tool(name) == "git"), "{names:?}");
        assert_eq!(std::collections::HashSet::from(names).len(), tools.len());
    }

    #[test]
    fn the_order_of_a_schemas_keys_is_no_change() {
        let digest = |schema| with_schema(schema).digest();
        assert_eq!(digest(json!({"a": {"x": 1, "y": 2}})), digest(json!({"a": {"y": 2, "x": 1}})));
        assert_ne!(digest(json!({"a": {"x": 1}})), digest(json!({"a": {"x": 2}})));
    }

    #[test]
    fn a_model_is_shown_the_fields_of_every_branch() {
        let branches = [json!({"properties": {"id": {}}}), json!({"properties": {"key": {}}})];
        let schema = with_schema(json!({"$schema": "x", "oneOf": branches})).schema_for_models();
        assert_eq!(json!(schema), json!({"type": "object", "properties": {"id": {}, "key": {}}}));
    }
}
