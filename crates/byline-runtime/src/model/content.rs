//! A prompt and an answer, apart from any wire format.

use std::sync::Arc;

use byline_core::window;
use byline_types::api::{ToolCall, ToolInfo};
use byline_types::entry::Cut;
use byline_types::json;
use byline_workspace::agents::turns::context::{IMAGE_SIZE, Step};
use serde_json::{Value, json};

pub(crate) struct Image {
    pub media_type: String,
    pub base64: String,
}

impl Image {
    pub(super) fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.base64)
    }
}

/// Those of one role that follow each other are sent as one message.
pub(crate) enum Message {
    User(String),
    Image(Arc<Image>),
    /// An answer of the model. The results of its calls are sent right after it.
    Assistant(Step),
    /// A later prompt is likely to begin with all that comes before this.
    CacheMark,
}

#[derive(Default)]
pub(crate) struct Prompt {
    pub system: String,
    pub messages: Vec<Message>,
    pub tools: Vec<ToolInfo>,
    /// The tools stay in the prompt, which must not change, but the model is to call none.
    pub must_answer: bool,
    /// Shared by prompts that begin alike. One without it is not worth caching.
    pub cache_key: Option<String>,
}

impl Message {
    pub(crate) fn said(text: String) -> Self {
        Self::Assistant(Step { said: text, calls: Vec::new(), opaque: None })
    }

    fn texts(&self) -> Vec<&str> {
        match self {
            Self::User(text) => vec![text],
            Self::Assistant(step) => step.calls.iter().map(result).chain([&*step.said]).collect(),
            Self::Image(_) | Self::CacheMark => Vec::new(),
        }
    }

    /// How much of a window it takes.
    pub(crate) fn size(&self) -> usize {
        const CALL_FRAME: usize = 100;
        let beside_texts = match self {
            Self::Image(_) => IMAGE_SIZE,
            Self::Assistant(Step { calls, opaque, .. }) => {
                let size = |call: &ToolCall| CALL_FRAME + window::json_size(&call.arguments);
                let opaque = opaque.as_ref().map_or(0, |parts| parts.to_string().len());
                opaque + calls.iter().map(size).sum::<usize>()
            }
            Self::User(_) | Self::CacheMark => 0,
        };
        beside_texts + self.texts().into_iter().map(window::size).sum::<usize>()
    }
}

impl Prompt {
    pub(crate) fn size(&self) -> usize {
        let messages: usize = self.messages.iter().map(Message::size).sum();
        window::size(&self.system) + window::json_size(&json!(self.tools)) + messages
    }

    pub(crate) fn tokens(&self) -> u32 {
        window::tokens(self.size())
    }

    pub(super) fn words(&self) -> usize {
        self.messages
            .iter()
            .flat_map(Message::texts)
            .chain([&*self.system])
            .map(window::words)
            .sum()
    }

    pub(super) fn has_images(&self) -> bool {
        self.messages.iter().any(|message| matches!(message, Message::Image(_)))
    }

    pub(super) fn has_calls(&self) -> bool {
        let calls = |message: &Message| matches!(message, Message::Assistant(step) if !step.calls.is_empty());
        self.messages.iter().any(calls)
    }
}

#[derive(Default)]
pub(crate) struct Answer {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// What the server wants back with these calls.
    pub opaque: Option<Value>,
    pub cut: Option<Cut>,
    /// The text says why the model will not answer.
    pub is_refusal: bool,
    /// Ollama says who it is, and cuts prompts without saying so.
    pub is_from_ollama: bool,
}

/// Arguments that are not JSON are kept as they came, and the model is told so.
pub(super) fn tool_call(id: &str, tool: &str, arguments: &str) -> ToolCall {
    let text = if arguments.trim().is_empty() { "{}" } else { arguments };
    let arguments = json::parse(text.as_bytes()).unwrap_or_else(|_| text.into());
    ToolCall { id: id.into(), tool: tool.into(), arguments, result: None }
}

/// Servers refuse a history whose arguments are not an object, even if their model wrote it.
pub(super) fn arguments(call: &ToolCall) -> Value {
    if call.arguments.is_object() { call.arguments.clone() } else { json!({}) }
}

pub(super) fn result(call: &ToolCall) -> &str {
    call.result.as_deref().unwrap_or_default()
}

/// A field's text, which servers leave out or make null when there is none.
pub(super) fn text(field: &Value) -> &str {
    field.as_str().unwrap_or_default()
}

pub(super) fn items(field: &Value) -> &[Value] {
    field.as_array().map_or(&[], Vec::as_slice)
}

/// Adds a piece to a field's text.
pub(super) fn append(field: &mut Value, piece: &str) {
    match field {
        Value::String(so_far) => so_far.push_str(piece),
        other => *other = piece.into(),
    }
}

/// Adds a part to the last message if it has this role, and otherwise begins one.
pub(super) fn add_part(messages: &mut Vec<Value>, role: &str, part: Value) {
    let last = messages.last_mut().filter(|last| last["role"] == role);
    match last.and_then(|last| last["content"].as_array_mut()) {
        Some(parts) => parts.push(part),
        None => messages.push(json!({"role": role, "content": [part]})),
    }
}

pub(super) fn cache_mark() -> Value {
    json!({"type": "ephemeral"})
}

/// Asks Claude to cache all up to the end of the last message.
pub(super) fn mark_last(messages: &mut [Value]) {
    let Some(content) = messages.last_mut().map(|last| &mut last["content"]) else { return };
    if content.is_string() {
        *content = json!([{"type": "text", "text": content}]);
    }
    if let Some(part) = content.as_array_mut().and_then(|parts| parts.last_mut()) {
        part["cache_control"] = cache_mark();
    }
}

/// Makes one string of each user's message that has only text, since some servers take no other.
pub(super) fn join_texts(messages: &mut [Value]) {
    for message in messages.iter_mut().filter(|message| message["role"] == "user") {
        let parts = items(&message["content"]);
        let (texts, images): (Vec<_>, Vec<_>) =
            parts.iter().partition(|part| part["text"].is_string());
        let joined = texts.iter().map(|part| text(&part["text"])).collect::<Vec<_>>().join("\n");
        message["content"] = match (texts.first(), images.is_empty()) {
            (_, true) => joined.into(),
            (first, false) => {
                let words = first.map(|part| json!({"type": part["type"], "text": joined}));
                words.into_iter().chain(images.into_iter().cloned()).collect()
            }
        };
    }
}

/// Reads one format's stream.
pub(super) trait Reader: Send {
    /// Takes an event, and gives the text that it adds to the answer.
    fn read(&mut self, event: &Value) -> String;
    /// Whether the stream has said why it ends.
    fn has_finished(&self) -> bool;
    /// All of the answer but its text.
    fn finish(&mut self) -> Answer;
}
