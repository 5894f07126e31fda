//! Anthropic's Messages format.

use std::collections::BTreeMap;

use byline_types::api::{Provider, ToolCall, ToolInfo};
use byline_types::entry::Cut;
use byline_workspace::agents::models::Endpoint;
use byline_workspace::agents::turns::context::Step;
use serde_json::{Value, json};

use super::content::{self, Answer, Message, Prompt, Reader, add_part, append, items, text};

/// The format needs a cap. Other servers that speak it may allow no more than this.
const SAFE_CAP: u32 = 8192;
/// A request may have four, and the system prompt has one. The last are kept.
const CACHE_MARKS: usize = 3;

pub(super) fn request(model: &Endpoint, prompt: &Prompt) -> Value {
    let most = if model.provider == Some(Provider::Anthropic) { u32::MAX } else { SAFE_CAP };
    let system = match prompt.cache_key {
        Some(_) => {
            json!([{"type": "text", "text": prompt.system, "cache_control": content::cache_mark()}])
        }
        None => json!(prompt.system),
    };
    let mut body = json!({
        "model": model.model,
        "max_tokens": model.max_output_tokens.unwrap_or(model.answer_tokens().min(most)),
        "system": system,
        "messages": messages(prompt),
        "stream": true,
    });
    if !prompt.tools.is_empty() {
        body["tools"] = prompt.tools.iter().map(tool).collect();
        if prompt.must_answer {
            body["tool_choice"] = json!({"type": "none"});
        }
    }
    body
}

fn tool(ToolInfo { name, description, input_schema, .. }: &ToolInfo) -> Value {
    json!({"name": name, "description": description, "input_schema": input_schema})
}

/// Each line is a block of its own, since the cache is found again only where a block ends.
fn messages(prompt: &Prompt) -> Vec<Value> {
    let mut messages = Vec::new();
    let mut marks = prompt.messages.iter().filter(|it| matches!(it, Message::CacheMark)).count();
    for message in &prompt.messages {
        match message {
            Message::User(text) => {
                add_part(&mut messages, "user", json!({"type": "text", "text": text}))
            }
            Message::Image(image) => {
                let source =
                    json!({"type": "base64", "media_type": image.media_type, "data": image.base64});
                add_part(&mut messages, "user", json!({"type": "image", "source": source}))
            }
            Message::Assistant(step) => {
                blocks(step)
                    .into_iter()
                    .for_each(|block| add_part(&mut messages, "assistant", block));
                for call in &step.calls {
                    let result = content::result(call);
                    let block =
                        json!({"type": "tool_result", "tool_use_id": call.id, "content": result});
                    add_part(&mut messages, "user", block);
                }
            }
            Message::CacheMark if marks > CACHE_MARKS => marks -= 1,
            Message::CacheMark => content::mark_last(&mut messages),
        }
    }
    messages
}

fn blocks(Step { said, calls, opaque }: &Step) -> Vec<Value> {
    if let Some(as_they_came) = opaque {
        return items(as_they_came).to_vec();
    }
    let words = (!said.trim().is_empty()).then(|| json!({"type": "text", "text": said}));
    let call = |call: &ToolCall| {
        let input = content::arguments(call);
        json!({"type": "tool_use", "id": call.id, "name": call.tool, "input": input})
    };
    words.into_iter().chain(calls.iter().map(call)).collect()
}

pub(super) fn is_thinking(block: &Value) -> bool {
    matches!(text(&block["type"]), "thinking" | "redacted_thinking")
}

#[derive(Default)]
pub(super) struct AnthropicReader {
    /// By index: each block, and the JSON of its input so far.
    blocks: BTreeMap<u64, (Value, String)>,
    has_spoken: bool,
    has_finished: bool,
    cut: Option<Cut>,
}

impl AnthropicReader {
    fn add_piece(&mut self, event: &Value) {
        let (index, delta) = (event["index"].as_u64().unwrap_or(0), &event["delta"]);
        let (block, input) = self.blocks.entry(index).or_insert_with(|| (json!({}), String::new()));
        input.push_str(text(&delta["partial_json"]));
        for field in
            ["text", "thinking", "signature"].into_iter().filter(|name| delta[name].is_string())
        {
            append(&mut block[field], text(&delta[field]));
        }
    }
}

impl Reader for AnthropicReader {
    fn read(&mut self, event: &Value) -> String {
        let (delta, block) = (&event["delta"], &event["content_block"]);
        let words = match text(&event["type"]) {
            "content_block_start" if block.is_object() => {
                let index = event["index"].as_u64().unwrap_or(0);
                self.blocks.insert(index, (block.clone(), String::new()));
                text(&block["text"])
            }
            "content_block_delta" => {
                self.add_piece(event);
                text(&delta["text"])
            }
            "message_delta" if delta["stop_reason"].is_string() => {
                self.has_finished = true;
                self.cut = match text(&delta["stop_reason"]) {
                    "max_tokens" | "model_context_window_exceeded" => Some(Cut::Length),
                    "refusal" => Some(Cut::Filter),
                    _ => None,
                };
                if self.has_spoken { "" } else { text(&delta["stop_details"]["explanation"]) }
            }
            "message_stop" => {
                self.has_finished = true;
                ""
            }
            _ => "",
        };
        self.has_spoken |= !words.trim().is_empty();
        words.into()
    }

    fn has_finished(&self) -> bool {
        self.has_finished
    }

    fn finish(&mut self) -> Answer {
        let (mut calls, mut blocks) = (Vec::new(), Vec::new());
        for (mut block, input) in std::mem::take(&mut self.blocks).into_values() {
            if block["type"] == "tool_use" {
                let input = if input.is_empty() { block["input"].to_string() } else { input };
                let call = content::tool_call(text(&block["id"]), text(&block["name"]), &input);
                block["input"] = content::arguments(&call);
                calls.push(call);
            }
            // The server refuses a blank block of text, even one of its own.
            if block["type"] != "text" || !text(&block["text"]).trim().is_empty() {
                blocks.push(block);
            }
        }
        let opaque = blocks.iter().any(is_thinking).then(|| blocks.into());
        Answer { calls, opaque, cut: self.cut, ..Answer::default() }
    }
}
