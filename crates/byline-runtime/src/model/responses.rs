//! OpenAI's Responses format. Nothing is stored with the provider, so reasoning comes encrypted and
//! is sent back.

use byline_types::api::ToolInfo;
use byline_types::entry::Cut;
use byline_workspace::agents::models::Endpoint;
use byline_workspace::agents::turns::context::Step;
use serde_json::{Value, json};

use super::content::{self, Answer, Message, Prompt, Reader, add_part, items, text, tool_call};

pub(super) fn request(model: &Endpoint, prompt: &Prompt) -> Value {
    let mut body = json!({
        "model": model.model,
        "input": input(prompt),
        "stream": true,
        "store": false,
        "include": ["reasoning.encrypted_content"],
    });
    if !prompt.tools.is_empty() {
        body["tools"] = prompt.tools.iter().map(tool).collect();
        if prompt.must_answer {
            body["tool_choice"] = "none".into();
        }
    }
    if let Some(cap) = model.max_output_tokens {
        body["max_output_tokens"] = cap.into();
    }
    if let Some(key) = &prompt.cache_key {
        body["prompt_cache_key"] = json!(key);
    }
    body
}

/// A strict tool would have the model fill in every optional field.
fn tool(ToolInfo { name, description, input_schema, .. }: &ToolInfo) -> Value {
    json!({
        "type": "function",
        "name": name,
        "description": description,
        "parameters": input_schema,
        "strict": false,
    })
}

/// The newest models put `instructions` after the input, where they are never cached.
fn input(prompt: &Prompt) -> Vec<Value> {
    let mut input = vec![json!({"role": "developer", "content": prompt.system})];
    for message in &prompt.messages {
        match message {
            Message::User(text) => {
                add_part(&mut input, "user", json!({"type": "input_text", "text": text}))
            }
            Message::Image(image) => {
                let part =
                    json!({"type": "input_image", "image_url": image.data_url(), "detail": "auto"});
                add_part(&mut input, "user", part)
            }
            Message::Assistant(step) => {
                input.extend(output(step));
                input.extend(step.calls.iter().map(|call| {
                    json!({"type": "function_call_output", "call_id": call.id, "output": content::result(call)})
                }));
            }
            Message::CacheMark => {}
        }
    }
    content::join_texts(&mut input);
    input
}

fn output(Step { said, calls, opaque }: &Step) -> Vec<Value> {
    if let Some(as_it_came) = opaque {
        return items(as_it_came).to_vec();
    }
    let words = (!said.is_empty()).then(|| json!({"role": "assistant", "content": said}));
    let calls = calls.iter().map(|call| {
        let arguments = content::arguments(call).to_string();
        json!({"type": "function_call", "call_id": call.id, "name": call.tool, "arguments": arguments})
    });
    words.into_iter().chain(calls).collect()
}

#[derive(Default)]
pub(super) struct ResponsesReader {
    output: Vec<Value>,
    /// The message that the last piece of text belonged to.
    speaking: Option<Value>,
    has_finished: bool,
    cut: Option<Cut>,
}

impl Reader for ResponsesReader {
    fn read(&mut self, event: &Value) -> String {
        match text(&event["type"]) {
            "response.output_text.delta" | "response.refusal.delta" => {
                let before = self.speaking.replace(event["output_index"].clone());
                let is_another = before.is_some_and(|before| before != event["output_index"]);
                return [if is_another { "\n\n" } else { "" }, text(&event["delta"])].concat();
            }
            "response.output_item.done" => self.output.push(event["item"].clone()),
            kind @ ("response.completed" | "response.incomplete") => {
                let (response, whole) = (&event["response"], items(&event["response"]["output"]));
                self.has_finished = true;
                self.cut = match text(&response["incomplete_details"]["reason"]) {
                    "content_filter" => Some(Cut::Filter),
                    _ => (kind == "response.incomplete").then_some(Cut::Length),
                };
                // Azure has the encrypted reasoning only here, and a cut item is never done.
                let is_lacking =
                    whole.len() > self.output.len() || !self.output.iter().all(can_go_back);
                if is_lacking && !whole.is_empty() {
                    self.output = whole.to_vec();
                }
                if self.speaking.is_none() {
                    let messages = self.output.iter().filter(|item| item["type"] == "message");
                    let parts = messages.flat_map(|message| items(&message["content"]));
                    return parts
                        .flat_map(|part| [&part["text"], &part["refusal"]])
                        .map(text)
                        .collect();
                }
            }
            _ => {}
        }
        String::new()
    }

    fn has_finished(&self) -> bool {
        self.has_finished
    }

    fn finish(&mut self) -> Answer {
        let Self { output, cut, .. } = std::mem::take(self);
        let call = |item: &Value| {
            tool_call(text(&item["call_id"]), text(&item["name"]), text(&item["arguments"]))
        };
        let calls =
            output.iter().filter(|item| item["type"] == "function_call").map(call).collect();
        let is_opaque = |item: &Value| item["type"] == "reasoning" || item["phase"].is_string();
        let is_kept = output.iter().any(is_opaque) && output.iter().all(can_go_back);
        let mut parts = output.iter().flat_map(|item| items(&item["content"]));
        let is_refusal = parts.any(|part| part["type"] == "refusal");
        Answer {
            calls,
            is_refusal,
            opaque: is_kept.then(|| output.into()),
            cut,
            ..Answer::default()
        }
    }
}

/// Reasoning that is only an id would be looked for in the provider's store.
fn can_go_back(item: &Value) -> bool {
    item["type"] != "reasoning"
        || item["encrypted_content"].is_string()
        || !items(&item["content"]).is_empty()
}
