//! Asks a model once, and follows its stream of events to the end.

use axum::http::HeaderMap;
use byline_core::thought::{ThoughtFilter, without_thought};
use byline_types::api::ModelApi;
use byline_types::limits;
use byline_workspace::agents::models::Endpoint;
use futures_util::{StreamExt, TryStreamExt};
use reqwest::Response;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};
use tokio_util::io::StreamReader;

use super::anthropic::{self, AnthropicReader};
use super::chat::{self, ChatReader};
use super::content::{Answer, Prompt, Reader, text};
use super::fault::Fault;
use super::responses::{self, ResponsesReader};
use super::transport::{self, COMPLAINT_BYTES};
use super::usage::Meter;
use crate::runner::lines;

/// Escaped as JSON, an answer of this size still fits in an entry.
const ANSWER_BYTES: usize = 160 * 1024;
/// With its reasoning and its calls.
const OUTPUT_BYTES: usize = 2 * limits::ENTRY_BYTES;
/// With the events around all that, which for one token can be hundreds of bytes.
const STREAM_BYTES: usize = 4 * limits::REQUEST_BYTES;

/// A server that only keeps the connection alive may be at work, so it gets this many silences.
const KEPT_ALIVE: f32 = 2.5;

/// Sends one request, and hands each piece of the answer's text to `on_text` as it arrives. What the
/// call has cost is in `meter`, however it ends.
pub(crate) async fn stream(
    model: &Endpoint,
    prompt: &Prompt,
    meter: &mut Meter,
    on_text: impl FnMut(&str),
) -> Result<Answer, Fault> {
    let (path, mut body, reader): (_, _, Box<dyn Reader>) = match model.api {
        ModelApi::Anthropic => {
            ("messages", anthropic::request(model, prompt), Box::<AnthropicReader>::default())
        }
        ModelApi::OpenAiResponses => {
            ("responses", responses::request(model, prompt), Box::<ResponsesReader>::default())
        }
        _ => ("chat/completions", chat::request(model, prompt), Box::<ChatReader>::default()),
    };
    set_effort(model, path, &mut body);
    let headers = HeaderMap::new();
    let sending = timeout(model.silence, transport::post(model, path, &headers, body));
    let mut response = sending
        .await
        .map_err(|_| Fault::silent(model, model.silence))?
        .map_err(Fault::unreachable)?;
    if response.status().is_success() {
        return follow(model, prompt, (response, reader), meter, on_text).await;
    }
    let reading = timeout(model.silence, crate::http::body(&mut response, COMPLAINT_BYTES));
    let complaint = reading.await.unwrap_or_default();
    Err(Fault::refused(model, prompt, &response, &String::from_utf8_lossy(&complaint)))
}

/// Gives a request the model's effort, unless it has its own. None is ever guessed.
pub(crate) fn set_effort(model: &Endpoint, path: &str, request: &mut Value) {
    let Some(effort) = &model.reasoning_effort else { return };
    let settings = match path {
        "messages" => "output_config",
        "responses" => "reasoning",
        "chat/completions"
            if request["reasoning"].is_null() && request["reasoning_effort"].is_null() =>
        {
            return request["reasoning_effort"] = json!(effort);
        }
        _ => return,
    };
    if (request[settings].is_null() || request[settings].is_object())
        && request[settings]["effort"].is_null()
    {
        request[settings]["effort"] = json!(effort);
    }
}

async fn follow(
    model: &Endpoint,
    prompt: &Prompt,
    (response, mut reader): (Response, Box<dyn Reader>),
    meter: &mut Meter,
    mut on_text: impl FnMut(&str),
) -> Result<Answer, Fault> {
    let mut lines =
        lines(StreamReader::new(response.bytes_stream().map_err(std::io::Error::other)));
    let (mut events, mut filter) = (Events::default(), ThoughtFilter::default());
    let (mut said, mut shown) = (String::new(), 0);
    let (patience, mut heard_at) = (model.silence.mul_f32(KEPT_ALIVE), Instant::now());
    while !events.is_done {
        let left = patience.saturating_sub(heard_at.elapsed());
        let event = match timeout(model.silence.min(left), lines.next()).await {
            Ok(Some(Ok(line))) => events.take(&line)?,
            // All that can be missing by now is the count of tokens.
            _ if reader.has_finished() => break,
            Ok(Some(Err(error))) => return Err(Fault::broken(Some(&error))),
            Ok(None) => return Err(events.ended_early(model, prompt)),
            Err(_) => return Err(Fault::silent(model, heard_at.elapsed())),
        };
        let Some(event) = event.filter(|event| event["type"] != "ping") else { continue };
        heard_at = Instant::now();
        meter.record(&event);
        if let Some(error) = error_in(&event) {
            return Err(Fault::reported(model, prompt, &error.to_string()));
        }
        let piece = reader.read(&event).replace('\0', "");
        said += &piece;
        let piece = filter.push(&piece);
        shown += piece.len();
        on_text(&piece);
        if shown > ANSWER_BYTES || meter.received > OUTPUT_BYTES || events.bytes > STREAM_BYTES {
            return Err(Fault::too_long());
        }
    }
    Ok(Answer { text: without_thought(&said).into(), ..reader.finish() })
}

/// An error can come after a status of 200, in any of these places.
fn error_in(event: &Value) -> Option<&Value> {
    let reason = &event["choices"][0]["finish_reason"];
    let has_failed = matches!(text(reason), "error" | "aborted" | "insufficient_system_resource")
        || text(reason).contains("MALFORMED_FUNCTION_CALL");
    let places = [&event["error"], &event[0]["error"], &event["response"]["error"]];
    let error = places.into_iter().find(|error| !error.is_null());
    let is_one = matches!(text(&event["type"]), "error" | "response.failed");
    error.or(is_one.then_some(event)).or(has_failed.then_some(reason))
}

/// Makes events of a stream's lines.
#[derive(Default)]
struct Events {
    /// The lines of an event that is not yet whole.
    data: String,
    /// The beginning of a body that is no stream.
    other: String,
    bytes: usize,
    has_begun: bool,
    is_done: bool,
}

impl Events {
    /// Some servers put no blank line after an event, so one ends as soon as it is JSON.
    fn take(&mut self, line: &str) -> Result<Option<Value>, Fault> {
        self.bytes += line.len();
        let data = line.strip_prefix("data:").map(str::trim);
        match data {
            Some("[DONE]") => self.is_done = true,
            Some(data) => self.data += data,
            None if !self.has_begun && self.other.len() < COMPLAINT_BYTES => self.other += line,
            None => {}
        }
        if self.data.is_empty() || (data.is_none() && !line.is_empty()) {
            return Ok(None);
        }
        match serde_json::from_str(&self.data) {
            Ok(event) => {
                (self.data, self.has_begun) = (String::new(), true);
                Ok(Some(event))
            }
            Err(error) if error.is_eof() && data.is_some() && self.data.len() < COMPLAINT_BYTES => {
                Ok(None)
            }
            Err(error) => Err(Fault::garbled(&error)),
        }
    }

    fn ended_early(&self, model: &Endpoint, prompt: &Prompt) -> Fault {
        match error_in(&serde_json::from_str(&self.other).unwrap_or_default()) {
            Some(error) => Fault::reported(model, prompt, &error.to_string()),
            None if self.has_begun => Fault::broken(None),
            None => Fault::no_stream(),
        }
    }
}
