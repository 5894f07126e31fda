//! Builds the OpenAPI document from the routes' own types.

use byline_types::api::{self, DraftText, Hint, Method, Problem, Route, WORKSPACES};
use byline_types::entry::Chat;
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use crate::incoming::SESSION_COOKIE;

/// The workspace routes that take no credential.
const OPEN: [&str; 5] = [
    api::GET_SSO.name,
    api::SSO_SIGN_IN.name,
    api::JOIN.name,
    api::SIGN_IN.name,
    api::DELIVER_WEBHOOK.name,
];

pub(crate) struct Document {
    schemas: SchemaGenerator,
    paths: Value,
}

impl Default for Document {
    fn default() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|settings| {
            settings.definitions_path = "/components/schemas".into();
            settings.transforms.push(Box::new(RecursiveTransform(join_words)));
            settings.transforms.push(Box::new(RecursiveTransform(spell_out_any)));
        });
        let public = |id: &str, summary: &str| {
            let responses = json!({"200": {"description": "OK"}, "default": problem()});
            json!({"get": {"operationId": id, "summary": summary, "security": [], "responses": responses}})
        };
        let paths = json!({
            "/healthz": public("healthz", "Says that the process is up."),
            "/readyz": public("readyz", "Says that the database answers and the server is not stopping."),
            "/metrics": public("metrics", "Counters in Prometheus's text format."),
            "/api/v1/rule.schema.json": public("rule_schema", "The JSON Schema of a rule's file."),
            "/api/v1/openapi.json": public("openapi", "This document."),
        });
        Self { schemas: settings.into_generator(), paths }
    }
}

impl Document {
    pub(crate) fn schema<T: JsonSchema>(&mut self) -> Value {
        let mut schema = self.schemas.subschema_for::<T>();
        // The generator's own transforms reach only the schemas that have names.
        RecursiveTransform(spell_out_any).transform(&mut schema);
        schema.to_value()
    }

    pub(crate) fn describe<P, I: JsonSchema, O: JsonSchema>(&mut self, route: &Route<P, I, O>) {
        let output = (route.status != 204).then(|| self.schema::<O>());
        let input =
            if route.method.has_body() { self.schema::<I>() } else { self.query_parameters::<I>() };
        let operation =
            operation((route.name, route.method, route.summary), input, (route.status, output));
        self.add(route.name, route.method.as_str(), route.path, operation);
    }

    pub(crate) fn query_parameters<I: JsonSchema>(&mut self) -> Value {
        parameters(&I::json_schema(&mut self.schemas).to_value())
    }

    pub(crate) fn add(&mut self, name: &str, method: &str, path: &str, mut operation: Value) {
        let tag = path.split('/').nth(1);
        let path = format!("{WORKSPACES}/{{slug}}{path}");
        let in_path = path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
        let in_path = in_path.map(|name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}}));
        let others = operation["parameters"].as_array().cloned().unwrap_or_default();
        operation["parameters"] = in_path.chain(others).collect();
        operation["operationId"] = name.to_lowercase().into();
        operation["tags"] = json!([tag]);
        operation["responses"]["default"] = problem();
        for place in ["/requestBody/content", "/responses/200/content"] {
            if let Some(content) = operation.pointer_mut(place) {
                spell_out_bytes(content);
            }
        }
        self.paths[&path][method.to_lowercase()] = operation;
    }

    pub(crate) fn finish(mut self) -> Value {
        // No route names these: one travels inside a payload, and the others as a stream's events.
        self.schema::<Chat>();
        self.schema::<DraftText>();
        self.schema::<Hint>();
        let problem = json!({"description": "A failure", "content": {
            "application/problem+json": {"schema": self.schema::<Problem>()},
        }});
        json!({
            "openapi": "3.1.0",
            "info": {"title": "Byline", "version": env!("CARGO_PKG_VERSION"), "license": {"name": "MIT"}},
            "security": [{"bearer": []}, {"cookie": []}],
            "paths": self.paths,
            "components": {
                "schemas": self.schemas.take_definitions(true),
                "responses": {"Problem": problem},
                "securitySchemes": {
                    "bearer": {"type": "http", "scheme": "bearer"},
                    "cookie": {"type": "apiKey", "in": "cookie", "name": SESSION_COOKIE},
                },
            },
        })
    }
}

/// `input` is the body's schema, or the query's parameters.
fn operation(
    (name, method, summary): (&str, Method, &str),
    input: Value,
    (status, output): (u16, Option<Value>),
) -> Value {
    let mut success = json!({"description": "Success"});
    if let Some(schema) = output {
        success["content"] = json_content(schema);
    }
    let mut operation =
        json!({"summary": summary.trim(), "responses": {status.to_string(): success}});
    if method.has_body() {
        operation["requestBody"] = json!({"required": true, "content": json_content(input)});
    } else {
        operation["parameters"] = input;
    }
    if OPEN.contains(&name) {
        operation["security"] = json!([]);
    } else if method == Method::Post {
        operation["parameters"] =
            json!([header("Idempotency-Key", "Makes a repeat within a day harmless.")]);
    }
    operation
}

/// A query parameter for each of an object's fields.
fn parameters(object: &Value) -> Value {
    let required = object["required"].as_array().cloned().unwrap_or_default();
    let parameter = |(name, schema): (&String, &Value)| {
        let is_required = required.contains(&json!(name));
        json!({"name": name, "in": "query", "required": is_required, "schema": schema})
    };
    object["properties"].as_object().into_iter().flatten().map(parameter).collect()
}

fn problem() -> Value {
    json!({"$ref": "#/components/responses/Problem"})
}

pub(crate) fn json_content(schema: Value) -> Value {
    json!({"application/json": {"schema": schema}})
}

pub(crate) fn header(name: &str, description: &str) -> Value {
    json!({"name": name, "in": "header", "description": description, "schema": {"type": "string"}})
}

/// `true` and `{}` both allow any value, but some generators of clients read only `{}`.
fn spell_out_any(schema: &mut Schema) {
    if schema.as_bool() == Some(true) {
        schema.ensure_object();
    }
}

/// Some generated clients try only the first `const` of a choice. So words become one `enum`, and
/// their descriptions a list in its own.
fn join_words(schema: &mut Schema) {
    let Some(choices) = schema.get("oneOf").and_then(Value::as_array) else { return };
    let own = schema.get("description").and_then(Value::as_str);
    let (mut words, mut lines) = (Vec::new(), Vec::from_iter(own.map(String::from)));
    for choice in choices {
        match (choice["const"].as_str(), choice["enum"].as_array()) {
            (Some(word), _) => {
                words.push(json!(word));
                lines.extend(choice["description"].as_str().map(|it| format!("- `{word}`: {it}")));
            }
            (None, Some(plain)) if choice["type"] == "string" => words.extend_from_slice(plain),
            _ => return,
        }
    }
    *schema = json_schema!({"type": "string", "enum": words, "description": lines.join("\n")});
}

/// Some generators of clients leave out a file unless it has an exact media type and a schema.
fn spell_out_bytes(content: &mut Value) {
    const BYTES: &str = "application/octet-stream";
    if content.get("*/*").is_some() || content.get(BYTES).is_some() {
        content[BYTES] = json!({"schema": {}});
    }
}
