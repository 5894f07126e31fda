//! Reads a rule's tables. What is misshapen is reported and set aside, so that the rest can be checked.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Definition, Step};

const MOST_FAULTS: usize = 50;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Fault {
    pub path: String,
    pub message: String,
}

/// The paths of what was set aside. Whatever would follow from the lack of it is not reported.
#[derive(Debug, Default)]
pub(super) struct Damage(Vec<String>);

impl Damage {
    /// Whether this table, or a part of it, is not as it was written.
    pub(super) fn is_in(&self, table: &str) -> bool {
        let is_below = |rest: &str| rest.is_empty() || rest.starts_with('.');
        self.0.iter().any(|path| path.strip_prefix(table).is_some_and(is_below))
    }

    /// Whether a fault is in something that was put in, or is of a step's lacking what was taken out.
    pub(super) fn explains(&self, Fault { path, message }: &Fault) -> bool {
        self.0.contains(path) || (message.starts_with("give one of") && self.is_in(path))
    }
}

/// There is no definition if too much is wrong.
pub(super) fn read(mut value: Value) -> (Option<Definition>, Vec<Fault>, Damage) {
    let (mut faults, mut damage) = (Vec::new(), Damage::default());
    for _ in 0..MOST_FAULTS {
        let error = match serde_path_to_error::deserialize(&value) {
            Ok(definition) => return (Some(definition), faults, damage),
            Err(error) => error,
        };
        let path = error.path().to_string().replace('[', ".").replace(']', "");
        let mut path = path.trim_matches('.').to_owned();
        let message: String = error.inner().to_string().chars().take(400).collect();
        // A step is read whole before its fields are, so serde's path stops at the step.
        let step = path.starts_with("steps.").then(|| path.split('.').take(2).collect::<Vec<_>>());
        let step = step.map(|parts| parts.join("."));
        let is_whole_step = step.as_ref() == Some(&path);
        let (mut mended, mut follows) = (None, false);
        match message.split('`').collect::<Vec<_>>().as_slice() {
            ["unknown field ", field, ..] if is_whole_step => path += &format!(".{field}"),
            ["unknown variant ", _, _, "notice", ..] if is_whole_step => path += ".do",
            ["missing field ", field, ..] => {
                // A field that is misspelled is missing too.
                follows = !path.is_empty() && damage.is_in(&path);
                mended = Some(format!("{path}.{field}").trim_matches('.').to_owned());
            }
            _ if is_whole_step => {
                let step = value.pointer(&format!("/{}", path.replace('.', "/")));
                if let Some(field) = step.and_then(|step| field_at_fault(step, error.inner())) {
                    path += &format!(".{field}");
                    // It is what was put in for a missing one.
                    follows = damage.0.contains(&path);
                }
            }
            _ => {}
        }
        let mended = mended.unwrap_or(path.clone());
        let is_mended = match &step {
            // Once removed, and once filled in.
            Some(step) if damage.0.iter().filter(|path| **path == mended).count() > 1 => {
                set_aside(&mut value, step)
            }
            _ => set_aside(&mut value, &mended),
        };
        if !follows {
            faults.push(Fault { path, message: byline_types::invalid::in_plain_words(&message) });
        }
        damage.0.push(mended);
        if !is_mended {
            break;
        }
    }
    (None, faults, damage)
}

/// The field without which a step does not have this fault.
fn field_at_fault(step: &Value, fault: &serde_json::Error) -> Option<String> {
    let fields = step.as_object()?;
    let is_at_fault = |name: &&String| {
        let mut rest = fields.clone();
        rest.shift_remove(*name);
        Step::deserialize(Value::from(rest))
            .err()
            .is_none_or(|other| other.to_string() != fault.to_string())
    };
    fields.keys().filter(|name| *name != "do").find(is_at_fault).cloned()
}

/// Removes what is at `path`, or puts something harmless there. False if it cannot.
fn set_aside(rule: &mut Value, path: &str) -> bool {
    let parts: Vec<_> = path.split('.').collect();
    let harmless = |id: &Value| json!({"do": "sleep", "for": "1s", "id": id.as_str()});
    let (table, field, blank) = match parts.as_slice() {
        ["steps", index] | ["steps", index, "do"] => {
            let step = rule.pointer_mut(&format!("/steps/{index}"));
            return step.map(|step| *step = harmless(&step["id"])).is_some();
        }
        ["steps", index, field, ..] => (format!("/steps/{index}"), field, None),
        ["steps"] => (String::new(), &"steps", Some(json!([harmless(&Value::Null)]))),
        ["name"] => (String::new(), &"name", Some(json!("unnamed"))),
        ["when"] => (String::new(), &"when", Some(json!({}))),
        [table @ ("when" | "allow"), field, ..] => (format!("/{table}"), field, None),
        [field, ..] => (String::new(), field, None),
        [] => return false,
    };
    let is_step = table.starts_with("/steps");
    let Some(Value::Object(table)) = rule.pointer_mut(&table) else { return false };
    match (table.shift_remove(*field), blank) {
        (_, Some(blank)) => drop(table.insert((*field).into(), blank)),
        (None, None) if is_step => drop(table.insert((*field).into(), "".into())),
        (removed, None) => return removed.is_some(),
    }
    true
}
