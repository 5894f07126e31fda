//! The tokens that a call is billed for, from the events of any format.

use byline_core::window;
use byline_workspace::agents::usage::Used;
use serde_json::Value;

/// Fields beside what a model has written, or that repeat it.
const NOT_OUTPUT: [&str; 6] =
    ["type", "role", "id", "signature", "extra_content", "reasoning_details"];

/// What a call has cost so far. Counts that repeat are running totals.
#[derive(Clone, Default)]
pub(crate) struct Meter {
    /// Anthropic's count leaves out what its cache read and wrote. All others have that inside.
    uncached: u32,
    input: u32,
    cached: u32,
    cache_written: u32,
    output: Option<u32>,
    /// The bytes of text, reasoning and calls.
    pub received: usize,
}

impl Meter {
    /// Takes an event of a stream, or a whole answer.
    pub(crate) fn record(&mut self, event: &Value) {
        let said = ["/choices/0/delta", "/choices/0/message", "/delta", "/content", "/output"];
        self.received += said.iter().find_map(|at| event.pointer(at)).map_or(0, text_bytes);
        let places = ["/usage", "/message/usage", "/response/usage", "/x_groq/usage"];
        let usage =
            places.iter().find_map(|at| event.pointer(at).filter(|usage| usage.is_object()));
        let Some(usage) = usage else { return };
        let most = |places: &[&str]| {
            let count = places.iter().filter_map(|at| usage.pointer(at)?.as_u64()).max();
            count.map(|count| u32::try_from(count).unwrap_or(u32::MAX))
        };
        let raise = |kept: &mut u32, places: &[&str]| *kept = most(places).unwrap_or(0).max(*kept);

        let is_anthropics =
            matches!(event["type"].as_str(), Some("message" | "message_start" | "message_delta"));
        match is_anthropics {
            true => raise(&mut self.uncached, &["/input_tokens"]),
            false => raise(&mut self.input, &["/prompt_tokens", "/input_tokens"]),
        }
        raise(
            &mut self.cached,
            &[
                "/prompt_tokens_details/cached_tokens",
                "/input_tokens_details/cached_tokens",
                "/prompt_cache_hit_tokens",
                "/cache_read_input_tokens",
            ],
        );
        raise(
            &mut self.cache_written,
            &[
                "/prompt_tokens_details/cache_write_tokens",
                "/input_tokens_details/cache_write_tokens",
                "/cache_creation_input_tokens",
            ],
        );
        if is_anthropics {
            self.input =
                self.uncached.saturating_add(self.cached).saturating_add(self.cache_written);
        }

        // Anthropic's first event counts a token or two, and not the answer.
        let written = most(&["/completion_tokens", "/output_tokens"]);
        let Some(written) = written.filter(|_| event["type"] != "message_start") else { return };
        // Gemini has its reasoning in the total alone, and some have it beside the completion.
        let reasoning = most(&["/completion_tokens_details/reasoning_tokens"]).unwrap_or(0);
        let output = match most(&["/total_tokens"]) {
            Some(total) => written.max(total.saturating_sub(self.input)),
            None if reasoning > written => written.saturating_add(reasoning),
            None => written,
        };
        self.output = self.output.max(Some(output));
    }

    /// A prompt is never empty, so a count of zero means that the server does not count.
    pub(crate) fn counted_input(&self) -> Option<u32> {
        Some(self.input).filter(|input| *input > 0)
    }

    /// The server's count or, where that is missing, an estimate from the tokens that were `sent`.
    pub(crate) fn used(&self, sent: u32) -> Used {
        let output = self.output.filter(|_| self.counted_input().is_some());
        Used {
            input: self.counted_input().unwrap_or(sent),
            cached: self.cached,
            cache_written: self.cache_written,
            output: output.unwrap_or(window::tokens(self.received)),
            is_estimate: output.is_none(),
        }
    }
}

fn text_bytes(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(text_bytes).sum(),
        Value::Object(fields) => {
            let written = fields.iter().filter(|(name, _)| !NOT_OUTPUT.contains(&name.as_str()));
            written.map(|(_, field)| text_bytes(field)).sum()
        }
        _ => 0,
    }
}
