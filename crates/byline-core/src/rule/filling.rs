//! Fills in all of a step's templates at once, so that it can be done outside a transaction.

use serde_json::{Map, Value, json};

use super::address::Below;
use super::template::{self, Script, render, render_json};
use super::{Scope, Step, StepAction, StepVerb, mentions, template_check};
use crate::mask::Mask;

/// What a step's templates depend on, besides the variables.
pub struct Filling<'a> {
    pub scope: &'a Scope,
    /// An address is masked before it is encoded.
    pub mask: &'a Mask,
    /// The environment's agent is a shell, which would read a task as a script.
    pub task_is_script: bool,
    /// The JSON Schema of a tool's arguments.
    pub schema: Value,
}

#[derive(Clone, Debug)]
pub struct Filled {
    /// Its texts are no longer templates, but for those that the other fields stand for.
    pub step: Step,
    pub script: Option<Script>,
    pub below: Below,
}

/// These are templates in any step that has them.
pub(super) const TEMPLATE_FIELDS: [&str; 20] = [
    "amend",
    "append",
    "arguments",
    "artifact",
    "body",
    "command",
    "content",
    "edits",
    "key",
    "name",
    "patch",
    "path",
    "query",
    "ref",
    "reply_to",
    "task",
    "text",
    "thread",
    "title",
    "to",
];

impl Filling<'_> {
    /// A fault begins with the name of its field.
    pub fn fill(&self, step: &Step) -> Result<Filled, String> {
        let (mut fields, mut script) = (json!(step), None);
        for field in TEMPLATE_FIELDS {
            let Some(value) = fields.get_mut(field).filter(|value| !value.is_null()) else {
                continue;
            };
            let filled = match field {
                "path" | "query" | "to" => continue,
                "thread" if !step.action.takes_a_thread() => continue,
                "command" | "task" if field == "command" || self.task_is_script => {
                    let source = value.as_str().unwrap_or_default();
                    template::render_script(source, self.scope)
                        .map(|filled| script = Some(filled))
                        .map(|()| value.take())
                }
                "body" if mentions::is_for_slack(value) => template::each_text(value, &|source| {
                    Ok(mentions::for_slack(&template::render_parts(source, self.scope, false)?))
                }),
                "text" if step.action.verb() != StepVerb::Approval => {
                    template::each_text(value, &|source| {
                        Ok(mentions::for_a_message(&template::render_parts(
                            source, self.scope, false,
                        )?))
                    })
                }
                "arguments" => self.typed(value, &self.schema).and_then(template::within_limit),
                _ => render_json(value, self.scope),
            };
            *value = filled.map_err(|fault| format!("{field}: {fault}"))?;
        }
        let below = match &step.action {
            StepAction::Http { path, query, .. } => {
                Below::fill((path.as_deref(), query), self.scope, self.mask)?
            }
            _ => Below::default(),
        };
        let step = serde_json::from_value(fields).map_err(|error| error.to_string())?;
        Ok(Filled { step, script, below })
    }

    /// A template that is one value alone gives the type that its schema asks for.
    fn typed(&self, value: &Value, schema: &Value) -> Result<Value, String> {
        Ok(match value {
            Value::Array(items) => {
                let items = items.iter().map(|item| self.typed(item, &schema["items"]));
                items.collect::<Result<_, _>>()?
            }
            Value::Object(fields) => {
                let field = |(name, value): (&String, _)| {
                    Ok((name.clone(), self.typed(value, &schema["properties"][name])?))
                };
                fields.iter().map(field).collect::<Result<Map<_, _>, String>>()?.into()
            }
            Value::String(source) => {
                let text = render(source, self.scope)?;
                let may_differ = template_check::is_one_value(source) && !takes(schema, "string");
                let parsed = may_differ.then(|| byline_types::json::parse(text.as_bytes()).ok());
                let fits = |parsed: &Value| types_of(parsed).iter().any(|one| takes(schema, one));
                parsed.flatten().filter(fits).unwrap_or(text.into())
            }
            other => other.clone(),
        })
    }
}

fn takes(schema: &Value, kind: &str) -> bool {
    let listed = |field: &str| schema[field].as_array().into_iter().flatten();
    schema["type"] == kind
        || listed("type").any(|one| one == kind)
        || listed("anyOf").chain(listed("oneOf")).any(|branch| takes(branch, kind))
}

fn types_of(value: &Value) -> &'static [&'static str] {
    match value {
        Value::Bool(_) => &["boolean"],
        Value::Number(_) => &["integer", "number"],
        Value::Array(_) => &["array"],
        Value::Object(_) => &["object"],
        Value::Null | Value::String(_) => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tools_argument_takes_its_type_only_from_a_whole_value() {
        let step = json!({"do": "tool", "tool": "a__b", "arguments": {
            "number": "{{ n }}", "title": "{{ n }}", "labels": "{{ list }}", "more": "[{{ n }}]",
        }});
        let (list, optional) =
            (json!({"type": "array"}), json!([{"type": "integer"}, {"type": "null"}]));
        let filling = Filling {
            scope: &Scope::new(json!({"n": 7, "list": ["a"]})),
            mask: &Mask::new([]),
            task_is_script: false,
            schema: json!({"properties": {
                "number": {"anyOf": optional}, "title": {"type": "string"}, "labels": list, "more": list,
            }}),
        };
        let filled = filling.fill(&serde_json::from_value(step).unwrap()).unwrap();
        let expected = json!({"number": 7, "title": "7", "labels": ["a"], "more": "[7]"});
        assert_eq!(json!(filled.step)["arguments"], expected);
    }
}
