//! Puts tool calls together from the pieces in a stream of chat completions.
//!
//! Real servers leave out a call's `index`, give two calls the same one, and repeat or omit its id.

use byline_types::api::ToolCall;
use serde_json::Value;

use super::content::tool_call;

/// More than a step may make. It bounds the search for each piece's call.
const MOST_CALLS: usize = 256;

#[derive(Default)]
pub(super) struct Calls {
    calls: Vec<PartialCall>,
}

#[derive(Default)]
struct PartialCall {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
    /// Where Gemini puts its signature.
    extra_content: Value,
}

impl Calls {
    pub(super) fn add(&mut self, delta: &Value) {
        if self.calls.len() == MOST_CALLS {
            return;
        }
        let (index, id) = (delta["index"].as_u64(), delta["id"].as_str().unwrap_or_default());
        let name = delta["function"]["name"].as_str().unwrap_or_default();
        let arguments = match &delta["function"]["arguments"] {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            parsed => parsed.to_string(),
        };
        // An id tells calls apart. Without one, a name starts another call once the last is whole.
        let is_same = |call: &PartialCall| match id {
            "" => index.is_none() || call.index == index,
            id => call.id == id && (index.is_none() || call.index.is_none() || call.index == index),
        };
        let is_whole = |call: &PartialCall| {
            !name.is_empty() && serde_json::from_str::<Value>(&call.arguments).is_ok()
        };
        let known = self.calls.iter().rposition(is_same).filter(|at| {
            !((id.is_empty() || arguments.starts_with('{')) && is_whole(&self.calls[*at]))
        });
        // A piece with a new id or index, and no name, can only be more of the last call.
        let known = known.or(self.calls.len().checked_sub(1).filter(|_| {
            name.is_empty() && !(arguments.is_empty() && delta["extra_content"].is_null())
        }));
        let at = known.unwrap_or_else(|| {
            self.calls.push(PartialCall { index, id: id.into(), ..PartialCall::default() });
            self.calls.len() - 1
        });
        let call = &mut self.calls[at];
        if !name.is_empty() {
            call.name = name.into();
        }
        call.arguments += &arguments;
        if !delta["extra_content"].is_null() {
            call.extra_content = delta["extra_content"].clone();
        }
    }

    /// The calls, and the `extra_content` of each.
    pub(super) fn finish(self) -> (Vec<ToolCall>, Vec<Value>) {
        let (mut calls, mut extras) = (Vec::<ToolCall>::new(), Vec::new());
        for call in self.calls.into_iter().filter(|call| !call.name.is_empty()) {
            let is_usable = !call.id.is_empty() && calls.iter().all(|other| other.id != call.id);
            let id = if is_usable { call.id } else { format!("call_{:x}", rand::random::<u64>()) };
            calls.push(tool_call(&id, &call.name, &call.arguments));
            extras.push(call.extra_content);
        }
        (calls, extras)
    }
}
