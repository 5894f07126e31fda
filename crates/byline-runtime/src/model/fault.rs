//! Why a call to a model failed, and whether trying again can help.

use std::error::Error;
use std::time::Duration;

use byline_core::mask::Mask;
use byline_workspace::agents::models::Endpoint;
use serde_json::Value;

const MESSAGE_BYTES: usize = 400;

pub(crate) struct Fault {
    /// What is wrong: `address`, `key`, `model` or `server`.
    pub part: &'static str,
    pub message: String,
    pub is_transient: bool,
    pub retry_after: Option<Duration>,
}

impl Fault {
    pub(super) fn permanent(part: &'static str, message: impl Into<String>) -> Self {
        Self { part, message: message.into(), is_transient: false, retry_after: None }
    }

    /// The message, masked and only then cut short, since half of a secret would not be found.
    pub(crate) fn summary(&self, mask: &Mask) -> String {
        let message = mask.apply(&self.message);
        message[..message.floor_char_boundary(MESSAGE_BYTES)]
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn transient(part: &'static str, message: impl Into<String>) -> Self {
        Self { is_transient: true, ..Self::permanent(part, message) }
    }

    /// The stream ended with no word that it was whole.
    pub(super) fn cut(before_anything: bool) -> Self {
        match before_anything {
            true => Self::transient(
                "address",
                "the stream ended before it began; check the address and the api",
            ),
            false => Self::transient("server", "the stream was cut midway"),
        }
    }

    pub(super) fn of(model: &Endpoint, error: &genai::Error) -> Self {
        match error {
            genai::Error::WebStream { error, .. } => {
                match (error.downcast_ref(), error.downcast_ref::<reqwest::Error>()) {
                    (Some(inner), _) => Self::of(model, inner),
                    (_, Some(http)) if http.is_connect() => Self::transient(
                        "address",
                        format!("nothing answers at its address: {}", root_cause(http)),
                    ),
                    (_, Some(http)) if http.is_timeout() => {
                        Self::transient("server", "the server went silent")
                    }
                    _ => Self::transient(
                        "server",
                        format!("the stream was cut midway: {}", root_cause(error.as_ref())),
                    ),
                }
            }
            genai::Error::HttpError { status, body, headers, .. } => {
                let seconds = headers
                    .get("retry-after")
                    .and_then(|value| value.to_str().ok()?.trim().parse().ok());
                let retry_after =
                    seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
                Self { retry_after, ..Self::of_status(model, status.as_u16(), &quote(model, body)) }
            }
            genai::Error::ChatResponse { body, .. } => Self::transient(
                "server",
                format!(
                    "the server reported an error in the stream: {}",
                    quote(model, &body.to_string())
                ),
            ),
            genai::Error::StreamParse { serde_error, .. } => Self::transient(
                "server",
                format!("the stream held something that is not JSON: {serde_error}"),
            ),
            other => Self::permanent("server", quote(model, &other.to_string())),
        }
    }

    fn of_status(model: &Endpoint, status: u16, said: &str) -> Self {
        let names_the_model =
            said.to_lowercase().contains("model") && (status == 404 || said.contains(&model.model));
        match status {
            401 | 403 if model.key.is_none() => Self::permanent(
                "key",
                format!("the server wants a key, and none is set ({status}: {said})"),
            ),
            401 | 403 => {
                Self::permanent("key", format!("the server refused the key ({status}: {said})"))
            }
            400 | 404 | 422 if names_the_model => Self::permanent(
                "model",
                format!("the server refused the model name {:?} ({status}: {said})", model.model),
            ),
            300..400 | 404 | 405 => Self::permanent(
                "address",
                format!(
                    "there is no model API at its address, which usually ends in /v1 ({status})"
                ),
            ),
            429 => Self::transient(
                "server",
                format!("it is over its rate limit or quota (429: {said})"),
            ),
            408 | 409 | 500.. => {
                Self::transient("server", format!("the server failed ({status}: {said})"))
            }
            _ => Self::permanent(
                "server",
                format!("the server refused the request ({status}: {said})"),
            ),
        }
    }
}

/// The gist of a server's complaint. Some repeat the key that they were sent.
fn quote(model: &Endpoint, body: &str) -> String {
    let parsed: Value = serde_json::from_str(body).unwrap_or_default();
    let places = ["/error/message", "/message", "/error", "/detail"];
    let gist = places.iter().find_map(|at| parsed.pointer(at)?.as_str()).unwrap_or(body);
    Mask::new(model.key.clone().filter(|key| key.len() > 3)).apply(crate::http::gist(gist))
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| (*error).source())
        .last()
        .map(ToString::to_string)
        .unwrap_or_default()
}
