//! Gemini signs its tool calls and wants the signatures back, which agents such as `pi` drop.

use std::collections::HashMap;

use serde_json::Value;

/// What one run keeps. Past it, calls go back with Google's placeholder.
const KEPT_BYTES: usize = 16 * 1024 * 1024;

/// The `extra_content` of a run's tool calls, by their ids.
#[derive(Default)]
pub(super) struct Signatures {
    by_call: HashMap<String, Value>,
    bytes: usize,
    /// A signature may come in a later piece than its call's id.
    last_call: String,
}

impl Signatures {
    pub(super) fn remember(&mut self, event: &Value) {
        let choice = &event["choices"][0];
        let lists = ["delta", "message"].map(|part| choice[part]["tool_calls"].as_array());
        for call in lists.into_iter().flatten().flatten() {
            if let Some(id) = call["id"].as_str() {
                self.last_call = id.into();
            }
            if !call["extra_content"].is_null()
                && !self.last_call.is_empty()
                && self.bytes < KEPT_BYTES
            {
                self.bytes += call.to_string().len();
                self.by_call.insert(self.last_call.clone(), call["extra_content"].clone());
            }
        }
    }

    pub(super) fn restore(&self, request: &mut Value) {
        fn list<'a>(
            object: &'a mut Value,
            name: &str,
        ) -> impl Iterator<Item = &'a mut Value> + use<'a> {
            object.get_mut(name).and_then(Value::as_array_mut).into_iter().flatten()
        }
        for call in list(request, "messages").flat_map(|message| list(message, "tool_calls")) {
            let signed = call["id"].as_str().and_then(|id| self.by_call.get(id));
            if let Some(extra) = signed.filter(|_| call["extra_content"].is_null()) {
                call["extra_content"] = extra.clone();
            }
        }
    }
}
