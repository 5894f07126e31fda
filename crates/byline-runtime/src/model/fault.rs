//! Why a call to a model failed, and what can help.

use std::error::Error;
use std::time::Duration;

use byline_core::mask::Mask;
use byline_types::api::ModelApi;
use byline_workspace::agents::models::Endpoint;
use reqwest::Response;
use serde_json::Value;

use super::content::Prompt;

const MESSAGE_BYTES: usize = 500;

/// How servers say that a prompt is larger than the window, in lower case.
const OVERFLOW: [&str; 12] = [
    "context_length_exceeded",
    "context length",
    "context window",
    "context size",
    "prompt is too long",
    "prompt_too_long",
    "input is too long",
    "exceeds the maximum number of tokens",
    "exceed the configured limit",
    "exceed context limit",
    "reduce the length of the messages",
    // Ollama, once it has dropped the question to make room.
    "no user query found",
];
/// The window is the number right after one of the first, or right before one of the second.
const BEFORE_WINDOW: [&str; 6] = [
    "maximum context length is",
    "configured limit of",
    "tokens allowed",
    "context size",
    "context length of only",
    "context window of",
];
const AFTER_WINDOW: [&str; 2] = [" maximum", "-token context"];
const NO_TOOLS: [&str; 5] = [
    "not support tools",
    "support tool use",
    "not support function calling",
    "tool choice requires",
    "tools param requires",
];
const BAD_IMAGE: [&str; 3] = ["image", "multimodal", "request_too_large"];
const BAD_STEPS: [&str; 5] =
    ["signature", "thinking` block", "encrypted content", "'reasoning' item", "after role 'tool'"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cause {
    /// The same request may work later.
    Transient,
    Permanent,
    /// The prompt did not fit in the window, which the server may have named.
    Overflow(Option<u32>),
    /// The server cut the prompt, and counted this many tokens of what was left.
    Truncation(u32),
    Images,
    /// The server does not take the turn's earlier steps as they were sent.
    Steps,
}

pub(crate) struct Fault {
    /// What is wrong: `address`, `key`, `api`, `model` or `server`.
    pub part: &'static str,
    pub message: String,
    pub cause: Cause,
    pub retry_after: Option<Duration>,
    /// The model was at work, even if nothing of that arrived.
    pub is_billed: bool,
    pub lacks_tools: bool,
}

impl Fault {
    pub(super) fn new(cause: Cause, part: &'static str, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { part, message, cause, retry_after: None, is_billed: false, lacks_tools: false }
    }

    fn billed(self) -> Self {
        Self { is_billed: true, ..self }
    }

    /// The message, masked and only then cut short, since half of a secret would not be found.
    pub(crate) fn summary(&self, mask: &Mask) -> String {
        let message = mask.apply(&self.message);
        let words = message[..message.floor_char_boundary(MESSAGE_BYTES)].split_whitespace();
        words.collect::<Vec<_>>().join(" ")
    }

    pub(super) fn unreachable(cause: String) -> Self {
        Self::new(Cause::Transient, "address", format!("nothing answers at its address: {cause}"))
    }

    /// It is not tried again, which would hold the thread for as long again.
    pub(super) fn silent(model: &Endpoint, time: Duration) -> Self {
        let message = format!(
            "the server was silent for {} s; if it is only slow, allow more with \
             `byline model set {} --silence SECONDS`",
            time.as_secs(),
            model.name
        );
        Self::new(Cause::Permanent, "server", message).billed()
    }

    pub(super) fn no_stream() -> Self {
        let message = "the stream ended before it began; check the address and the api";
        Self::new(Cause::Transient, "address", message)
    }

    /// The stream ended with no word that it was whole.
    pub(super) fn broken(error: Option<&(dyn Error + 'static)>) -> Self {
        let root = std::iter::successors(error, |error| (*error).source()).last();
        let cause = root.map(|root| format!(": {root}")).unwrap_or_default();
        Self::new(Cause::Transient, "server", format!("the stream was cut midway{cause}")).billed()
    }

    pub(super) fn garbled(error: &serde_json::Error) -> Self {
        let message = format!("the stream held something that is not JSON: {error}");
        Self::new(Cause::Transient, "server", message)
    }

    pub(super) fn too_long() -> Self {
        Self::new(Cause::Permanent, "server", "its answer is too long").billed()
    }

    /// An error inside a stream.
    pub(super) fn reported(model: &Endpoint, prompt: &Prompt, error: &str) -> Self {
        let said = quote(model, error);
        let cause =
            if error.contains(r#":"invalid_"#) { Cause::Permanent } else { Cause::Transient };
        Self::named(model, prompt, error, &said).unwrap_or_else(|| {
            Self::new(
                cause,
                "server",
                format!("the server reported an error in the stream: {said}"),
            )
        })
    }

    pub(super) fn refused(
        model: &Endpoint,
        prompt: &Prompt,
        response: &Response,
        body: &str,
    ) -> Self {
        let status = response.status().as_u16();
        let said = format!("{status}: {}", quote(model, body));
        // Ollama and llama.cpp answer some mistakes in a request with 500.
        let is_about_the_request = matches!(status, 400 | 404 | 413 | 422 | 500);
        let named = is_about_the_request.then(|| Self::named(model, prompt, body, &said)).flatten();
        let seconds = response.headers().get("retry-after");
        let seconds = seconds.and_then(|value| value.to_str().ok()?.trim().parse().ok());
        // Gemini has it in the body, as "7s".
        let in_body = || {
            body.split_once(r#""retryDelay""#)?.1.split('"').nth(1)?.strip_suffix('s')?.parse().ok()
        };
        let seconds = seconds.or_else(in_body);
        let retry_after = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Self { retry_after, ..named.unwrap_or_else(|| Self::of_status(model, status, &said)) }
    }

    /// A fault that only the words of the server's complaint tell from others.
    fn named(model: &Endpoint, prompt: &Prompt, body: &str, said: &str) -> Option<Self> {
        let complaint = body.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| complaint.contains(phrase));
        Some(if says(&OVERFLOW) {
            let message = format!("the prompt does not fit in its context window ({said})");
            Self::new(Cause::Overflow(window_in(&complaint)), "server", message)
        } else if model.api == ModelApi::OpenAi && says(&["v1/responses"]) {
            let message = format!(
                "it needs the Responses format; switch with `byline model set {} --api openai-responses` ({said})",
                model.name
            );
            Self::new(Cause::Permanent, "api", message)
        } else if !prompt.tools.is_empty() && says(&NO_TOOLS) {
            let message = format!(
                "it takes no tools; choose another, or give its bots none with `byline bot set BOT --tools` ({said})"
            );
            Self { lacks_tools: true, ..Self::new(Cause::Permanent, "model", message) }
        } else if prompt.has_images() && (says(&BAD_IMAGE) || said.starts_with("413")) {
            Self::new(Cause::Images, "model", format!("it refused an image ({said})"))
        } else if prompt.has_calls() && says(&BAD_STEPS) {
            Self::new(
                Cause::Steps,
                "server",
                format!("the server refused an earlier step ({said})"),
            )
        } else {
            return None;
        })
    }

    fn of_status(model: &Endpoint, status: u16, said: &str) -> Self {
        use Cause::{Permanent, Transient};
        let lower = said.to_lowercase();
        let is_about_a_setting =
            ["effort", "thinking", "tokens"].iter().any(|it| lower.contains(it));
        let names_the_model = lower.contains("model")
            && (status == 404
                || lower.contains("not exist")
                || (said.contains(&model.model) && !is_about_a_setting));
        // Gemini answers a wrong key with 400.
        let is_about_the_key =
            matches!(status, 401 | 403) || (status == 400 && lower.contains("api key"));
        let (cause, part, message) = match status {
            _ if is_about_the_key && model.key.is_none() => {
                (Permanent, "key", format!("the server wants a key, and none is set ({said})"))
            }
            _ if is_about_the_key => {
                (Permanent, "key", format!("the server refused the key ({said})"))
            }
            400 | 404 | 422 if names_the_model => (
                Permanent,
                "model",
                format!("the server refused the model name {:?} ({said})", model.model),
            ),
            300..400 | 404 | 405 => (
                Permanent,
                "address",
                format!(
                    "there is no model API at its address, which usually ends in /v1 ({status})"
                ),
            ),
            429 => (Transient, "server", format!("it is over its rate limit or quota ({said})")),
            408 | 409 | 500.. => (Transient, "server", format!("the server failed ({said})")),
            _ => (Permanent, "server", format!("the server refused the request ({said})")),
        };
        Self::new(cause, part, message)
    }
}

fn window_in(complaint: &str) -> Option<u32> {
    let is_other = |c: char| !c.is_ascii_digit();
    let after = BEFORE_WINDOW.iter().filter_map(|words| {
        complaint.split_once(words)?.1.trim_start_matches([' ', '(']).split(is_other).next()
    });
    let before = AFTER_WINDOW
        .iter()
        .filter_map(|words| complaint.split_once(words)?.0.rsplit(is_other).next());
    after.chain(before).filter_map(|number| number.parse().ok()).find(|tokens| *tokens >= 1_000)
}

/// The gist of a server's complaint. Some repeat the key that they were sent.
fn quote(model: &Endpoint, body: &str) -> String {
    let parsed: Value = serde_json::from_str(body).unwrap_or_default();
    let places = [
        "/error/metadata/raw",
        "/error/message",
        "/0/error/message",
        "/message",
        "/error",
        "/detail",
    ];
    let gist = places.iter().find_map(|at| parsed.pointer(at)?.as_str()).unwrap_or(body);
    Mask::new(model.key.clone().filter(|key| key.len() > 3)).apply(crate::http::gist(gist))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_is_read_from_each_servers_complaint() {
        for (complaint, window) in [
            ("maximum context length is 8192 tokens. however, you requested 9000", Some(8192)),
            ("prompt is too long: 200076 tokens > 200000 maximum", Some(200_000)),
            (
                "count (1200000) exceeds the maximum number of tokens allowed (1048576).",
                Some(1_048_576),
            ),
            ("request (5000 tokens) exceeds the available context size (4096 tokens)", Some(4096)),
            ("77300 tokens exceeds the 64256-token context window", Some(64_256)),
            ("your input exceeds the context window of this model", None),
        ] {
            assert!(OVERFLOW.iter().any(|phrase| complaint.contains(phrase)), "{complaint}");
            assert_eq!(window_in(complaint), window, "{complaint}");
        }
    }
}
