//! Reads tool calls, usage and the ending from an OpenAI-style stream's own frames.
//!
//! `genai` drops a call whose `index` is missing, joins two that share one, and reports nothing of
//! a stream that ends without `[DONE]`. Real servers do all three.

use byline_types::api::ToolCall;
use byline_types::entry::Tokens;
use byline_types::{json, limits};
use genai::chat::{ChatFrameSink, FrameCtx, RawFrameRef};
use parking_lot::Mutex;
use serde_json::Value;

use super::fault::Fault;
use super::usage::reported_tokens;

#[derive(Default)]
pub(super) struct Frames(Mutex<State>);

#[derive(Default)]
struct State {
    calls: Vec<PartialCall>,
    bytes: usize,
    usage: Option<Tokens>,
    /// The text of frames with `"error": null`, which `genai` takes for errors.
    skipped_text: String,
    has_begun: bool,
    has_finished: bool,
}

#[derive(Default)]
struct PartialCall {
    index: Option<u64>,
    id: String,
    name: String,
    arguments: String,
}

impl ChatFrameSink for Frames {
    fn on_frame(&self, _: &FrameCtx, frame: RawFrameRef<'_>) {
        let Some(chunk) = frame.json() else { return };
        let (mut state, usage, choice) = (self.0.lock(), &chunk["usage"], &chunk["choices"][0]);
        let counted = usage["prompt_tokens"].as_i64().zip(usage["completion_tokens"].as_i64());
        state.usage =
            counted.and_then(|(input, output)| reported_tokens(input, output)).or(state.usage);
        if chunk.get("error") == Some(&Value::Null) {
            state.skipped_text += choice["delta"]["content"].as_str().unwrap_or_default();
        }
        state.has_begun = true;
        state.has_finished |=
            choice["finish_reason"].as_str().is_some_and(|reason| !reason.is_empty());
        for delta in choice["delta"]["tool_calls"].as_array().into_iter().flatten() {
            state.apply_delta(delta);
        }
    }
}

impl State {
    fn apply_delta(&mut self, delta: &Value) {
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
        let known = known.or(self
            .calls
            .len()
            .checked_sub(1)
            .filter(|_| name.is_empty() && !arguments.is_empty()));
        let at = known.unwrap_or_else(|| {
            self.calls.push(PartialCall { index, id: id.into(), ..PartialCall::default() });
            self.calls.len() - 1
        });
        let call = &mut self.calls[at];
        if !name.is_empty() {
            call.name = name.into();
        }
        call.arguments += &arguments;
        self.bytes += arguments.len() + if known.is_none() { 4096 } else { 0 };
    }
}

impl Frames {
    pub(super) fn take_skipped_text(&self) -> String {
        std::mem::take(&mut self.0.lock().skipped_text)
    }

    pub(super) fn is_oversized(&self) -> bool {
        self.0.lock().bytes > limits::ENTRY_BYTES
    }

    /// A stream is whole if it gave a reason for ending, or said `[DONE]`.
    pub(super) fn finish(&self, said_done: bool) -> Result<(Vec<ToolCall>, Option<Tokens>), Fault> {
        let state = std::mem::take(&mut *self.0.lock());
        if !(said_done || state.has_finished) {
            return Err(Fault::cut(!state.has_begun));
        }
        let mut calls: Vec<ToolCall> = Vec::new();
        for PartialCall { id, name, arguments, .. } in
            state.calls.into_iter().filter(|call| !call.name.is_empty())
        {
            let is_usable = !id.is_empty() && calls.iter().all(|other| other.id != id);
            let id = if is_usable { id } else { format!("call_{:x}", rand::random::<u64>()) };
            calls.push(tool_call(id, name, &arguments));
        }
        Ok((calls, state.usage))
    }
}

/// Arguments that are not JSON are kept as they came, and the model is told so.
pub(super) fn tool_call(id: String, tool: String, arguments: &str) -> ToolCall {
    let text = if arguments.trim().is_empty() { "{}" } else { arguments };
    ToolCall {
        id,
        tool,
        arguments: json::parse(text.as_bytes()).unwrap_or_else(|_| text.into()),
        result: None,
    }
}
