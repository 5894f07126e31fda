//! OpenAI's chat completions, as Gemini, DeepSeek, OpenRouter, Ollama and most others speak them.

use byline_types::api::{Provider, ToolCall, ToolInfo};
use byline_types::entry::Cut;
use byline_workspace::agents::models::Endpoint;
use byline_workspace::agents::turns::context::Step;
use serde_json::{Map, Value, json};

use super::chat_calls::Calls;
use super::content::{self, Answer, Message, Prompt, Reader, add_part, append, items, text};

/// Reasoning goes back only under the name that it came with. Servers refuse each other's.
const REASONING: [&str; 2] = ["reasoning_content", "reasoning"];

/// Gemini refuses any field that it does not know, so what only some take goes only to them.
pub(super) fn request(model: &Endpoint, prompt: &Prompt) -> Value {
    let is = |provider| model.provider == Some(provider);
    let is_marked = prompt.cache_key.is_some() && model.is_claude_at_openrouter();
    let mut body = json!({
        "model": model.model,
        "messages": messages(prompt, is_marked),
        "stream": true,
        "stream_options": {"include_usage": true},
    });
    if !prompt.tools.is_empty() {
        body["tools"] = prompt.tools.iter().map(tool).collect();
        if prompt.must_answer {
            body["tool_choice"] = "none".into();
        }
    }
    if let Some(cap) = model.max_output_tokens {
        body[if is(Provider::OpenAi) { "max_completion_tokens" } else { "max_tokens" }] =
            cap.into();
    }
    if is(Provider::OpenRouter) {
        // Otherwise it drops the middle of a prompt that overflows a small window.
        body["plugins"] = json!([{"id": "context-compression", "enabled": false}]);
    }
    if prompt.cache_key.is_some() && (is(Provider::OpenAi) || is(Provider::OpenRouter)) {
        body["prompt_cache_key"] = json!(prompt.cache_key);
    }
    if is_marked {
        body["cache_control"] = content::cache_mark();
    }
    body
}

fn tool(ToolInfo { name, description, input_schema, .. }: &ToolInfo) -> Value {
    let function = json!({"name": name, "description": description, "parameters": input_schema});
    json!({"type": "function", "function": function})
}

/// Of the four marks that a request may have, the system prompt has one and the request's end one.
fn messages(prompt: &Prompt, is_marked: bool) -> Vec<Value> {
    let mut marks = if is_marked { 2 } else { 0 };
    let mut messages = vec![json!({"role": "system", "content": prompt.system})];
    if is_marked {
        content::mark_last(&mut messages);
    }
    for message in &prompt.messages {
        match message {
            Message::User(text) => {
                add_part(&mut messages, "user", json!({"type": "text", "text": text}))
            }
            Message::Image(image) => {
                let part = json!({"type": "image_url", "image_url": {"url": image.data_url()}});
                add_part(&mut messages, "user", part)
            }
            Message::Assistant(step) => {
                messages.push(assistant(step));
                messages.extend(step.calls.iter().map(|call| {
                    json!({"role": "tool", "tool_call_id": call.id, "content": content::result(call)})
                }));
            }
            Message::CacheMark if marks > 0 => {
                content::mark_last(&mut messages);
                marks -= 1;
            }
            Message::CacheMark => {}
        }
    }
    if !is_marked {
        content::join_texts(&mut messages);
    }
    messages
}

fn assistant(Step { said, calls, opaque }: &Step) -> Value {
    let opaque = opaque.as_ref().unwrap_or(&Value::Null);
    let mut message = json!({"role": "assistant", "content": said});
    for (name, field) in opaque["message"].as_object().into_iter().flatten() {
        message[name] = field.clone();
    }
    let with_extra = |(index, call): (usize, &ToolCall)| {
        let function =
            json!({"name": call.tool, "arguments": content::arguments(call).to_string()});
        let mut call = json!({"id": call.id, "type": "function", "function": function});
        if !opaque["calls"][index].is_null() {
            call["extra_content"] = opaque["calls"][index].clone();
        }
        call
    };
    if !calls.is_empty() {
        message["tool_calls"] = calls.iter().enumerate().map(with_extra).collect();
    }
    message
}

#[derive(Default)]
pub(super) struct ChatReader {
    calls: Calls,
    /// The fields of the assistant's message that go back as they came.
    opaque: Map<String, Value>,
    /// OpenRouter's parts of reasoning, with their signatures.
    details: Vec<Value>,
    reason: String,
    is_refusal: bool,
    is_from_ollama: bool,
}

impl ChatReader {
    /// A part comes in pieces, which share its type and index.
    fn add_detail(&mut self, piece: &Value) {
        let continues = |last: &&mut Value| {
            (&last["type"], &last["index"]) == (&piece["type"], &piece["index"])
                && piece["type"] != "reasoning.encrypted"
        };
        let (Some(last), Some(fields)) =
            (self.details.last_mut().filter(continues), piece.as_object())
        else {
            return self.details.extend(piece.is_object().then(|| piece.clone()));
        };
        for (name, field) in fields {
            match name.as_str() {
                "text" | "summary" => append(&mut last[name], text(field)),
                _ if last[name].is_null() || last[name] == "" => last[name] = field.clone(),
                _ => {}
            }
        }
    }
}

impl Reader for ChatReader {
    fn read(&mut self, event: &Value) -> String {
        let (choice, delta) = (&event["choices"][0], &event["choices"][0]["delta"]);
        self.is_from_ollama |= event["system_fingerprint"] == "fp_ollama";
        self.is_refusal |= !text(&delta["refusal"]).is_empty();
        if self.reason.is_empty() {
            self.reason = text(&choice["finish_reason"]).into();
        }
        for name in REASONING.into_iter().filter(|name| delta[name].is_string()) {
            append(self.opaque.entry(name).or_insert(Value::Null), text(&delta[name]));
        }
        if !delta["extra_content"].is_null() {
            self.opaque.insert("extra_content".into(), delta["extra_content"].clone());
        }
        items(&delta["reasoning_details"]).iter().for_each(|piece| self.add_detail(piece));
        items(&delta["tool_calls"]).iter().for_each(|piece| self.calls.add(piece));
        // Mistral sends a list of parts, of which those with reasoning have no text.
        let parts = items(&delta["content"]).iter().map(|part| &part["text"]);
        [&delta["content"], &delta["refusal"]].into_iter().chain(parts).map(text).collect()
    }

    fn has_finished(&self) -> bool {
        !self.reason.is_empty()
    }

    fn finish(&mut self) -> Answer {
        let Self { calls, mut opaque, details, reason, is_refusal, is_from_ollama } =
            std::mem::take(self);
        if !details.is_empty() {
            opaque.insert("reasoning_details".into(), details.into());
        }
        let (calls, extras) = calls.finish();
        let has_opaque = !opaque.is_empty() || extras.iter().any(|extra| !extra.is_null());
        let cut = match reason.as_str() {
            "length" | "model_length" | "max_tokens" => Some(Cut::Length),
            // Gemini adds which filter it was.
            reason if reason.starts_with("content_filter") => Some(Cut::Filter),
            _ => None,
        };
        let opaque = has_opaque.then(|| json!({"message": opaque, "calls": extras}));
        Answer { text: String::new(), calls, opaque, cut, is_refusal, is_from_ollama }
    }
}
