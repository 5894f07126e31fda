//! What a caller is told of each tool.

use byline_types::api::{Tool, ToolInfo};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::arguments::OTHER_FORMS;
use super::{artifacts, attachments, rules, sandboxes, threads};

pub(crate) fn describe(tool: Tool) -> ToolInfo {
    let (description, input_schema) = match tool {
        Tool::Search => schema::<threads::Search>(),
        Tool::ListThreads => schema::<threads::List>(),
        Tool::ReadThread => schema::<threads::Read>(),
        Tool::ReadRecent => schema::<threads::Recent>(),
        Tool::ReadAttachment => schema::<attachments::Read>(),
        Tool::PostMessage => schema::<threads::Post>(),
        Tool::CreateThread => schema::<threads::Create>(),
        Tool::ListArtifacts => schema::<artifacts::List>(),
        Tool::ReadArtifact => schema::<artifacts::Read>(),
        Tool::CreateArtifact => schema::<artifacts::Create>(),
        Tool::EditArtifact => schema::<artifacts::Edit>(),
        Tool::DraftRule => schema::<rules::DraftRule>(),
        Tool::RunCommand => schema::<sandboxes::Command>(),
        Tool::DelegateTask => schema::<sandboxes::Delegate>(),
        Tool::Unknown => Default::default(),
    };
    ToolInfo { name: tool.to_string(), description, input_schema, read_only: !tool.writes() }
}

/// A tool's description is the doc comment of its arguments. Models follow no references.
fn schema<T: JsonSchema>() -> (String, Map<String, Value>) {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    for (name, forms) in OTHER_FORMS {
        let Some(field) = schema.pointer_mut(&format!("/properties/{name}")) else { continue };
        let own = field["description"].as_str().filter(|text| text.starts_with("The thread"));
        let description = own.map_or(forms.into(), |own| format!("{own} {forms}"));
        *field = json!({"type": field["type"], "description": description});
    }
    let description =
        schema.remove("description").and_then(|text| Some(text.as_str()?.replace('\n', " ")));
    (description.unwrap_or_default(), schema.as_object().cloned().unwrap_or_default())
}

/// A tool as a hosted bot's model is told of it.
pub(crate) fn for_model(mut info: ToolInfo) -> ToolInfo {
    // A turn's changes are shown in its own thread, whatever the model says.
    if let Some(Value::Object(fields)) = info.input_schema.get_mut("properties")
        && !info.read_only
    {
        fields.shift_remove("threadId");
    }
    simplify(&mut info.input_schema);
    info
}

/// Leaves what every server takes, which is also least of a small window: one type for each field,
/// and no keyword that only checks.
fn simplify(schema: &mut Map<String, Value>) {
    const KEPT: [&str; 6] = ["type", "description", "properties", "required", "items", "enum"];
    schema.retain(|keyword, _| KEPT.contains(&keyword.as_str()));
    if let Some(first) = schema.get("type").and_then(|types| types.get(0)) {
        schema.insert("type".into(), first.clone());
    }
    if let Some(Value::Object(item)) = schema.get_mut("items") {
        simplify(item);
    }
    if let Some(Value::Object(fields)) = schema.get_mut("properties") {
        fields.values_mut().filter_map(Value::as_object_mut).for_each(simplify);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Some builds of llama.cpp refuse a request with any other.
    #[test]
    fn every_field_has_a_type_and_a_model_is_given_just_one() {
        fn types(schema: &Value) -> Vec<&Value> {
            let fields = schema["properties"].as_object().into_iter().flat_map(Map::values);
            let within = fields.chain(schema.get("items")).flat_map(types);
            within.chain([&schema["type"]]).collect()
        }
        for info in Tool::ALL.iter().copied().map(describe) {
            let whole = Value::from(info.input_schema.clone());
            assert!(types(&whole).iter().all(|kind| !kind.is_null()), "{whole}");
            let simple = Value::from(for_model(info).input_schema);
            assert!(types(&simple).iter().all(|kind| kind.is_string()), "{simple}");
        }
    }
}
