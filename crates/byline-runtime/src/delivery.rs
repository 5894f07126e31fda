//! Posts to a destination or a push service, and says whether trying again could help.

use std::time::Duration;

use byline_core::mask::Mask;
use byline_types::json;
use byline_types::time::{DAY, HOUR};
use byline_workspace::automation::executor::{self, REQUEST_TIME, Request, Response};
use byline_workspace::oversight::inbox::push::Push;
use byline_workspace::oversight::inbox::sending::{self, Outgoing};
use byline_workspace::{Caller, HttpTarget, Workspaces};
use reqwest::header::{AUTHORIZATION, CONTENT_ENCODING, CONTENT_TYPE, RETRY_AFTER};
use serde_json::{Value, json};

use crate::http;

const ANSWER_BYTES: usize = 64 * 1024;
const QUOTED_BYTES: usize = 200;

pub(crate) async fn send(workspaces: Workspaces, system: Caller, request: Request) {
    let response = post(&request.target, request.body.as_ref(), &request.idempotency_key).await;
    if let Err(error) = executor::take_response(&workspaces, &system, request, response).await {
        tracing::error!(%error, "a destination's answer cannot be stored, so the request will be repeated");
    }
}

pub(crate) async fn forward(workspaces: Workspaces, system: Caller, outgoing: Outgoing) {
    let response = match &outgoing.request {
        sending::Request::Forward(it) => {
            post(&it.target, Some(&it.body), &it.idempotency_key).await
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
    exchange(request, vec![endpoint.clone()]).await
}

/// A string is sent as text, and anything else as JSON.
async fn post(target: &HttpTarget, body: Option<&Value>, idempotency_key: &str) -> Response {
    let request = match http::client() {
        Ok(client) => client
            .post(&target.url)
            .timeout(REQUEST_TIME)
            .header("idempotency-key", idempotency_key),
        Err(error) => return Response::Refused(error.to_string()),
    };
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
    exchange(request, target.secret.iter().chain([&target.url]).cloned().collect()).await
}

/// No part of `secrets` is in what it gives.
async fn exchange(request: reqwest::RequestBuilder, secrets: Vec<String>) -> Response {
    let mut response = match request.send().await {
        Ok(response) => response,
        Err(error) => {
            return Response::Transient(format!("no answer came: {}", http::cause(error)), None);
        }
    };
    let seconds = response
        .headers()
        .get(RETRY_AFTER)
        .and_then(|value| value.to_str().ok()?.trim().parse().ok());
    let status = response.status();
    let bytes = crate::http::body(&mut response, 2 * ANSWER_BYTES).await;
    let mask = Mask::with_escaped(secrets);
    let text = mask.apply(&String::from_utf8_lossy(&bytes).replace('\0', ""));
    let said = || {
        let gist = crate::http::gist(&text);
        format!("it answered {status}: {}", gist[..gist.floor_char_boundary(QUOTED_BYTES)].trim())
    };
    match status.as_u16() {
        200..300 => {
            let text = &text[..text.floor_char_boundary(ANSWER_BYTES)];
            let body = json::parse_foreign(text.as_bytes()).unwrap_or_else(|_| text.into());
            Response::Answered(json!({"status": status.as_u16(), "body": body}))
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
