//! The three ways of changing an artifact's content.

use byline_types::api::{Edit, Format, Replacement};
use byline_types::content::{Measure, measure, too_large};
use byline_types::invalid::{Invalid, Quoted};
use byline_types::{json, limits};
use json_patch::PatchOperation;
use serde_json::Value;

#[derive(Clone, Debug)]
pub enum Change {
    Whole(Value),
    Replace(Vec<Replacement>),
    Patch(Vec<PatchOperation>),
}

impl Change {
    /// The change that a request holds, if it holds one.
    pub fn of(Edit { content, edits, patch }: Edit) -> Result<Option<Self>, Invalid> {
        let steps = edits.as_ref().map(Vec::len).or(patch.as_ref().map(Vec::len));
        if steps > Some(limits::EDIT_STEPS) {
            return Err(Invalid::too_large(
                "an edit may have at most 1000 steps; send content instead",
            ));
        }
        match (content, edits, patch) {
            (None, None, None) => Ok(None),
            (Some(content), None, None) => Ok(Some(Self::Whole(content))),
            (None, Some(edits), None) => Ok(Some(Self::Replace(edits))),
            (None, None, Some(patch)) => json::read(Value::Array(patch))
                .map(Self::Patch)
                .map(Some)
                .map_err(|invalid| invalid.at("patch")),
            _ => Err(Invalid::input("give only one of content, edits and patch")),
        }
    }

    pub fn required(edit: Edit) -> Result<Self, Invalid> {
        Self::of(edit)?.ok_or_else(|| Invalid::input("give one of content, edits and patch"))
    }

    pub fn apply(self, format: Format, base: &str) -> Result<String, Invalid> {
        format.to_text(match self {
            Self::Whole(content) => content,
            Self::Replace(edits) => format.parse(replace(base.to_owned(), &edits)?)?,
            Self::Patch(operations) if format == Format::Json => {
                patch(format.to_value(base.into())?, &operations)?
            }
            Self::Patch(_) => {
                return Err(Invalid::input("patch is for JSON kinds; use content or edits"));
            }
        })
    }
}

/// Each replacement sees the result of those before it, and must match in exactly one place.
fn replace(mut text: String, edits: &[Replacement]) -> Result<String, Invalid> {
    for (Replacement { old, new }, number) in edits.iter().zip(1..) {
        let wrong = |why| {
            Invalid::new("edit_does_not_apply", format!("edit {number}: {} {why}", Quoted(old)))
        };
        let finder = memchr::memmem::Finder::new(old);
        let at = finder.find(text.as_bytes()).ok_or_else(|| wrong("is not in the base version"))?;
        if text.as_bytes().get(at + 1..).is_some_and(|rest| finder.find(rest).is_some()) {
            return Err(wrong("is there more than once; include more of the text around it"));
        }
        text.replace_range(at..at + old.len(), new);
    }
    Ok(text)
}

fn patch(mut document: Value, operations: &[PatchOperation]) -> Result<Value, Invalid> {
    let mut carried = 0;
    for (operation, number) in operations.iter().zip(1..) {
        let placed = match operation {
            PatchOperation::Add(add) => Some(&add.value),
            PatchOperation::Replace(replace) => Some(&replace.value),
            PatchOperation::Copy(copy) => document.pointer(copy.from.as_str()),
            PatchOperation::Move(moved) => document.pointer(moved.from.as_str()),
            PatchOperation::Remove(_) | PatchOperation::Test(_) => None,
        };
        // Copying a document into itself doubles it, so growth is checked before each step.
        let Measure { compact, depth, .. } =
            placed.map(|value| measure(value, 0)).unwrap_or_default();
        carried += compact;
        if carried > 2 * limits::ARTIFACT_BYTES {
            return Err(too_large());
        }
        if operation.path().count() + depth >= limits::JSON_DEPTH {
            return Err(Invalid::new(
                "too_deep",
                format!("patch step {number} nests the content too deep"),
            ));
        }
        json_patch::patch(&mut document, std::slice::from_ref(operation)).map_err(|error| {
            Invalid::new(
                "edit_does_not_apply",
                format!("patch step {number}, at {}: {}", Quoted(error.path.as_str()), error.kind),
            )
        })?;
    }
    Ok(document)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn check(format: Format, base: &Value, edit: Value) -> Result<Value, &'static str> {
        let base = format.to_text(base.clone()).unwrap();
        let changed = Change::required(serde_json::from_value(edit).unwrap())
            .and_then(|change| change.apply(format, &base));
        changed.map(|text| format.to_value(text).unwrap()).map_err(|invalid| invalid.code)
    }

    #[test]
    fn a_replacement_matches_exactly_once() {
        let edit = |old: &str| {
            check(Format::Text, &json!("aaa b"), json!({"edits": [{"old": old, "new": "x"}]}))
        };
        assert_eq!(edit("b"), Ok(json!("aaa x")));
        for old in ["c", "a", "aa", ""] {
            assert_eq!(edit(old), Err("edit_does_not_apply"), "{old:?}");
        }
    }

    #[test]
    fn json_takes_each_sort_of_edit_and_stays_json() {
        let base = json!({"a": 1});
        let cases = [
            (json!({"content": null}), Ok(Value::Null)),
            (
                json!({"patch": [{"op": "add", "path": "/b", "value": 2}]}),
                Ok(json!({"a": 1, "b": 2})),
            ),
            (
                json!({"patch": [{"op": "test", "path": "/a", "value": 2}]}),
                Err("edit_does_not_apply"),
            ),
            (json!({"edits": [{"old": "1", "new": "[2]"}]}), Ok(json!({"a": [2]}))),
            (json!({"edits": [{"old": "1", "new": "oops"}]}), Err("invalid_json")),
            (json!({"content": 1, "patch": []}), Err("invalid_input")),
        ];
        for (edit, expected) in cases {
            assert_eq!(check(Format::Json, &base, edit), expected);
        }
    }

    #[test]
    fn a_patch_cannot_make_more_values_than_can_be_read() {
        let copy = json!({"patch": [{"op": "copy", "from": "/0", "path": "/-"}]});
        assert_eq!(check(Format::Json, &json!([vec![0; 600_000]]), copy), Err("too_large"));
    }

    #[test]
    fn a_patch_cannot_blow_a_document_up() {
        let copies: Vec<_> =
            (0..60).map(|n| json!({"op": "copy", "from": "", "path": format!("/{n}")})).collect();
        assert_eq!(
            check(Format::Json, &json!({"a": "x".repeat(100_000)}), json!({"patch": copies})),
            Err("too_large")
        );
    }
}
