//! An artifact's content, as the API shows it and as the text that is stored.

use serde_json::Value;

use crate::{Invalid, json, limits, string_enum};

string_enum! {
    pub open enum Format {
        Text = "text",
        Json = "json",
    }
}

pub fn too_large() -> Invalid {
    Invalid::too_large("an artifact may be at most 8 MiB")
}

impl Format {
    /// Checks content from the API, and gives the text that is stored.
    pub fn to_text(self, content: Value) -> Result<String, Invalid> {
        match (self, content) {
            (Self::Json, value) => {
                let Measure { compact, indentation, .. } = measure(&value, 0);
                // Indenting deep, thin JSON could otherwise multiply its size by a hundred.
                if compact > limits::ARTIFACT_BYTES || indentation > 3 * limits::ARTIFACT_BYTES {
                    return Err(too_large());
                }
                let text = format!("{value:#}\n");
                json::check_size(&text).map(|()| text)
            }
            (_, Value::String(text)) if text.len() > limits::ARTIFACT_BYTES => Err(too_large()),
            (_, Value::String(text)) => Ok(text),
            _ => Err(Invalid::input("content must be a string for this kind")),
        }
    }

    /// Reads content that someone has written as text.
    pub fn parse(self, text: String) -> Result<Value, Invalid> {
        match self {
            Self::Json => json::parse(text.as_bytes()).map_err(|invalid| Invalid {
                message: invalid.message.replace("the body", "the content"),
                ..invalid
            }),
            _ => Ok(text.into()),
        }
    }

    /// Gives stored text as the API shows it. No limit applies, so what is stored can be read.
    pub fn to_value(self, text: String) -> Result<Value, Invalid> {
        match self {
            Self::Json => serde_json::from_str(&text)
                .map_err(|error| Invalid::new("invalid_json", error.to_string())),
            _ => Ok(text.into()),
        }
    }

    /// Gives content that the API has shown as text again.
    pub fn display(self, content: &Value) -> String {
        match content {
            Value::String(text) if self != Self::Json => text.clone(),
            value => format!("{value:#}\n"),
        }
    }
}

/// The bytes of a JSON value without and for its indentation, and how deep it nests.
#[derive(Default)]
pub struct Measure {
    pub compact: usize,
    indentation: usize,
    pub depth: usize,
}

pub fn measure(value: &Value, level: usize) -> Measure {
    let children: Vec<(usize, &Value)> = match value {
        Value::Array(items) => items.iter().map(|item| (1, item)).collect(),
        Value::Object(fields) => fields.iter().map(|(name, item)| (name.len() + 4, item)).collect(),
        Value::String(text) => return Measure { compact: text.len() + 2, ..Measure::default() },
        other => return Measure { compact: other.to_string().len(), ..Measure::default() },
    };
    children.into_iter().fold(
        Measure { compact: 1, indentation: 2 * level, depth: 1 },
        |all, (label, child)| {
            let child = measure(child, level + 1);
            Measure {
                compact: all.compact + label + child.compact,
                indentation: all.indentation + 2 * (level + 1) + child.indentation,
                depth: all.depth.max(child.depth + 1),
            }
        },
    )
}
