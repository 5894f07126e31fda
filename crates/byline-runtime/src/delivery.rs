//! Sends a step's request, or an inbox's item, and says whether trying again could help.

use std::time::Duration;

use byline_core::mask::Mask;
use byline_core::rule::Method;
use byline_types::time::{DAY, HOUR};
use byline_types::{json, limits};
use byline_workspace::automation::requests::{
    Answer, HttpRequest, REQUEST_TIME, Request, Response,
};
use byline_workspace::automation::step_records::Attempt;
use byline_workspace::automation::step_responses;
use byline_workspace::oversight::inbox::push::Push;
use byline_workspace::oversight::inbox::sending::{self, Outgoing};
use byline_workspace::{Caller, Workspaces};
use reqwest::header::{AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE, RETRY_AFTER};
use serde_json::{Value, json};

use crate::connector::rule_step;
use crate::http;

/// What is kept of an answer that is text. JSON is of no use in part, so that may be longer.
const TEXT_BYTES: usize = 64 * 1024;
const JSON_BYTES: usize = limits::ARTIFACT_BYTES;
const QUOTED_BYTES: usize = 200;

/// With the status of the answer, if one came.
type Ended = (Response, Option<u16>);

pub(crate) async fn send(
    workspaces: Workspaces,
    system: Caller,
    (attempt, request): (Attempt, Request),
) {
    let sending = async {
        let ended = match request {
            Request::Http(request) => Some(send_to_target(&request, JSON_BYTES).await),
            Request::Tool(call) => {
                let calling = Box::pin(rule_step::call(&workspaces, &system, attempt, *call));
                calling.await?.map(|response| (response, None))
            }
        };
        match ended {
            Some(ended) => {
                step_responses::take_response(&workspaces, &system, attempt, ended).await
            }
            None => Ok(()),
        }
    };
    if let Err(error) = sending.await {
        tracing::error!(%error, "what came of a step's request cannot be stored");
    }
}

pub(crate) async fn forward(workspaces: Workspaces, system: Caller, outgoing: Outgoing) {
    let response = match &outgoing.request {
        sending::Request::Forward(it) => {
            let request = HttpRequest {
                target: it.target.clone(),
                method: Method::Post,
                url: it.target.url.clone(),
                body: Some(it.body.clone()),
                idempotency_key: it.idempotency_key.clone(),
            };
            send_to_target(&request, TEXT_BYTES).await.0
        }
        sending::Request::Push(it) => push(it).await,
    };
    if let Err(error) =
        workspaces.write(&system, move |op| sending::take_response(op, &outgoing, response)).await
    {
        tracing::error!(%error, "an inbox item's forwarding cannot be stored, so it will be repeated");
    }
}

async fn push(Push { endpoint, authorization, body }: &Push) -> Response {
    let request = match http::client() {
        Ok(client) => client.post(endpoint).timeout(REQUEST_TIME).body(body.clone()),
        Err(error) => return Response::Transient(error.to_string(), None),
    };
    let request = request
        .header(AUTHORIZATION, authorization)
        .header(CONTENT_TYPE, "application/octet-stream")
        .header(CONTENT_ENCODING, "aes128gcm")
        .header("ttl", DAY.as_secs())
        .header("urgency", "high");
    exchange(request, vec![endpoint.clone()], TEXT_BYTES).await.0
}

/// A string is sent as text, and anything else as JSON.
async fn send_to_target(request: &HttpRequest, most_bytes: usize) -> Ended {
    let HttpRequest { target, method, url, body, idempotency_key } = request;
    let method = match method {
        Method::Get => reqwest::Method::GET,
        Method::Post => reqwest::Method::POST,
        Method::Put => reqwest::Method::PUT,
        Method::Patch => reqwest::Method::PATCH,
        Method::Delete => reqwest::Method::DELETE,
    };
    let request = match http::client() {
        Ok(client) => client.request(method, url).timeout(REQUEST_TIME),
        Err(error) => return (Response::Refused(error.to_string()), None),
    };
    let request = request.header("idempotency-key", idempotency_key);
    let request = match (&target.secret, &target.header) {
        (Some(secret), Some(header)) => request.header(header, secret),
        (Some(secret), None) => request.bearer_auth(secret),
        (None, _) => request,
    };
    let request = match body {
        Some(Value::String(text)) => {
            request.header(CONTENT_TYPE, "text/plain; charset=utf-8").body(text.clone())
        }
        Some(value) => request.json(value),
        None => request.body(""),
    };
    exchange(request, target.secret.iter().chain([&target.url]).cloned().collect(), most_bytes)
        .await
}

/// No part of `secrets` is in what it gives.
async fn exchange(
    request: reqwest::RequestBuilder,
    secrets: Vec<String>,
    most_bytes: usize,
) -> Ended {
    let mut response = match request.send().await {
        Ok(response) => response,
        Err(error) => {
            let cause = format!("no answer came: {}", http::cause(error));
            return (Response::Transient(cause, None), None);
        }
    };
    let seconds = response
        .headers()
        .get(RETRY_AFTER)
        .and_then(|value| value.to_str().ok()?.trim().parse().ok());
    let status = response.status();
    // The margin is for a secret that lies across the end.
    let most_bytes = if status.is_success() { most_bytes } else { TEXT_BYTES };
    let bytes = http::body(&mut response, most_bytes + TEXT_BYTES).await;
    let reading = move || read_answer(status, seconds, &bytes, Mask::with_escaped(secrets));
    let read = tokio::task::spawn_blocking(reading).await;
    (read.unwrap_or_else(|error| Response::Refused(error.to_string())), Some(status.as_u16()))
}

fn read_answer(
    status: reqwest::StatusCode,
    seconds: Option<u64>,
    bytes: &[u8],
    mask: Mask,
) -> Response {
    let text = mask.apply(&json::foreign_text(bytes));
    let said = || {
        let gist = http::gist(&text);
        format!("it answered {status}: {}", gist[..gist.floor_char_boundary(QUOTED_BYTES)].trim())
    };
    match status.as_u16() {
        200..300 => {
            let body = &text[..text.floor_char_boundary(TEXT_BYTES)];
            let mut output = json!({"status": status.as_u16(), "body": body});
            if body.len() < text.len() {
                output["cut"] = true.into();
            }
            Response::Answered(Answer { output, field: "body", json: text })
        }
        300..400 => {
            Response::Refused(format!("it answered {status}, and redirects are not followed"))
        }
        408 | 425 | 429 | 500.. => Response::Transient(
            said(),
            seconds.map(|seconds| Duration::from_secs(seconds).min(HOUR)),
        ),
        _ => Response::Refused(said()),
    }
}
