//! The model gateway. It adds the real key outside the sandbox, holds calls to their budgets, and
//! meters what the model's server says that they used.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::{IntoResponse, Response};
use byline_core::mask::Mask;
use byline_core::window;
use byline_types::api::ModelApi;
use byline_types::id::RunId;
use byline_types::limits;
use byline_workspace::agents::models::Endpoint;
use byline_workspace::agents::sandboxes::launch;
use byline_workspace::{Caller, Error, Workspaces};
use futures_util::{StreamExt, TryStreamExt};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use tokio_util::io::StreamReader;
use tokio_util::task::TaskTracker;

use super::error_response::error_response;
use super::provider_reach;
use super::signatures::Signatures;
use crate::model::{Meter, set_effort, transport};
use crate::runner::{Failure, FailureClass, lines};

/// A budget is checked before each call, so this bounds how far a run can go over one.
const CALLS_AT_ONCE: usize = 4;
const COUNTING: &str = "messages/count_tokens";
const SHOULD_RETRY: &str = "x-should-retry";

pub(super) struct Gateway {
    workspaces: Workspaces,
    system: Caller,
    as_run: Caller,
    run: RunId,
    model: Endpoint,
    is_sealed: bool,
    permits: Arc<Semaphore>,
    calls: TaskTracker,
    last_failure: Mutex<Option<Failure>>,
    signatures: Mutex<Signatures>,
}

/// What a call has cost so far.
#[derive(Default)]
struct CallUsage {
    /// About how many tokens.
    sent: u32,
    meter: Meter,
}

impl Gateway {
    pub(super) fn new(
        workspaces: Workspaces,
        [system, as_run]: [Caller; 2],
        run: RunId,
        model: Endpoint,
        is_sealed: bool,
    ) -> Self {
        let permits = Arc::new(Semaphore::new(CALLS_AT_ONCE));
        Self {
            workspaces,
            system,
            as_run,
            run,
            model,
            is_sealed,
            permits,
            calls: TaskTracker::new(),
            last_failure: Mutex::default(),
            signatures: Mutex::default(),
        }
    }

    /// Waits until every call is metered, and says how the last one failed, if it did.
    pub(super) async fn close(&self) -> Option<Failure> {
        self.calls.close();
        self.calls.wait().await;
        self.last_failure.lock().take()
    }

    pub(super) async fn answer(self: &Arc<Self>, operation: &str, request: Request) -> Response {
        let offered: &[&str] = match self.model.api {
            ModelApi::Anthropic => &["messages", COUNTING],
            _ => &["chat/completions", "responses"],
        };
        if (request.method(), operation) == (&Method::GET, "models") {
            return axum::Json(
                json!({"object": "list", "data": [{"id": self.model.model, "object": "model"}]}),
            )
            .into_response();
        }
        if request.method() != Method::POST || !offered.contains(&operation) {
            let Endpoint { name, api, .. } = &self.model;
            let message = format!(
                "model {name} has the {api} format, so the gateway takes only POST to {}",
                offered.join(" and ")
            );
            return error_response(StatusCode::NOT_FOUND, &message);
        }
        // The call outlives its connection for as long as it takes to meter it.
        let (reply, response) = oneshot::channel();
        if let Ok(permit) = Arc::clone(&self.permits).acquire_owned().await {
            self.calls.spawn(Arc::clone(self).call(operation.to_owned(), request, reply, permit));
        }
        response.await.unwrap_or_else(|_| StatusCode::BAD_GATEWAY.into_response())
    }

    async fn call(
        self: Arc<Self>,
        operation: String,
        request: Request,
        mut reply: oneshot::Sender<Response>,
        _permit: OwnedSemaphorePermit,
    ) {
        let mut call_usage = CallUsage::default();
        let sent = tokio::select! {
            sent = self.send(&operation, request, &mut call_usage) => Some(sent),
            () = reply.closed() => None,
        };
        let (pieces, mut body) = mpsc::channel::<std::io::Result<String>>(16);
        match sent {
            None => {}
            Some(Err((status, failure))) => {
                let _ = reply.send(error_response(status, &failure.message));
                *self.last_failure.lock() = Some(failure);
                return;
            }
            Some(Ok(answer)) => {
                let mut response =
                    Response::new(Body::from_stream(futures_util::stream::poll_fn(move |cx| {
                        body.poll_recv(cx)
                    })));
                let is_wanted = |name: &str| {
                    [CONTENT_TYPE.as_str(), RETRY_AFTER.as_str(), SHOULD_RETRY].contains(&name)
                        || name.starts_with("anthropic-ratelimit-")
                };
                let headers = answer.headers().iter().filter(|(name, _)| is_wanted(name.as_str()));
                response
                    .headers_mut()
                    .extend(headers.map(|(name, value)| (name.clone(), value.clone())));
                let status = answer.status();
                *response.status_mut() = status;
                // The key cannot change during a run, but Claude Code would try it for minutes.
                if status == StatusCode::UNAUTHORIZED {
                    response.headers_mut().insert(SHOULD_RETRY, HeaderValue::from_static("false"));
                }
                if operation != COUNTING {
                    *self.last_failure.lock() =
                        (!status.is_success()).then(|| self.failure(status));
                }
                let _ = reply.send(response);
                tokio::select! {
                    () = self.relay(answer, &pieces, &mut call_usage) => {}
                    () = pieces.closed() => {}
                }
                if !status.is_success() {
                    return;
                }
            }
        }
        if operation != COUNTING && call_usage.sent > 0 {
            let gateway = Arc::clone(&self);
            let counting = self.workspaces.write(&self.system, move |op| {
                launch::meter(
                    op,
                    gateway.run,
                    &gateway.model,
                    call_usage.meter.used(call_usage.sent),
                )
            });
            if let Err(error) = counting.await {
                tracing::error!(%error, "a sandbox's call to its model could not be metered");
            }
        }
    }

    fn failure(&self, status: StatusCode) -> Failure {
        let message = format!("the server of model {} answered {status}", self.model.name);
        Failure { message, ..Failure::from_message(status.as_str(), FailureClass::Exit) }
    }

    async fn send(
        &self,
        operation: &str,
        request: Request,
        call_usage: &mut CallUsage,
    ) -> Result<reqwest::Response, (StatusCode, Failure)> {
        let refused = |status, class, message: String| (status, Failure::new(class, message));
        let (parts, body) = request.into_parts();
        let body = axum::body::to_bytes(body, limits::REQUEST_BYTES).await.unwrap_or_default();
        let bytes = body.len();
        let mut body =
            serde_json::from_slice(&body).ok().filter(Value::is_object).ok_or_else(|| {
                refused(
                    StatusCode::BAD_REQUEST,
                    FailureClass::Exit,
                    "the body must be a JSON object of at most 32 MiB".into(),
                )
            })?;
        if let Some(what) = self.is_sealed.then(|| provider_reach::find(&body)).flatten() {
            let message = format!(
                "nothing may leave this sandbox, and the model's provider could pass it on through {what}"
            );
            return Err(refused(StatusCode::BAD_REQUEST, FailureClass::Network, message));
        }
        let mask =
            self.workspaces.read(&self.as_run, launch::check_budget).await.map_err(|error| {
                match error {
                    Error::Store(_) => refused(
                        StatusCode::SERVICE_UNAVAILABLE,
                        FailureClass::Network,
                        "the database failed".into(),
                    ),
                    _ if error.refusal().is_some() => {
                        refused(StatusCode::FORBIDDEN, FailureClass::Auth, error.to_string())
                    }
                    _ => refused(
                        StatusCode::PAYMENT_REQUIRED,
                        FailureClass::Quota,
                        error.to_string(),
                    ),
                }
            })?;
        mask.apply_to_json(&mut body);
        // The key may be good for dearer models than the one that the environment names.
        body["model"] = self.model.model.as_str().into();
        if operation == "chat/completions" && body["stream"] == true {
            body["stream_options"] = json!({"include_usage": true});
        }
        set_effort(&self.model, operation, &mut body);
        self.signatures.lock().restore(&mut body);

        let query = parts.uri.query().map(|query| format!("?{query}")).unwrap_or_default();
        let theirs =
            parts.headers.iter().filter(|(name, _)| name.as_str().starts_with("anthropic-"));
        let headers: HeaderMap =
            theirs.map(|(name, value)| (name.clone(), value.clone())).collect();
        call_usage.sent = window::tokens(bytes);
        let path = format!("{operation}{query}");
        transport::post(&self.model, &path, &headers, body).await.map_err(|cause| {
            let message = format!("cannot connect to model {}: {cause}", self.model.name);
            refused(StatusCode::BAD_GATEWAY, FailureClass::Network, message)
        })
    }

    /// Passes the answer on line by line. Some servers repeat the key that they were sent.
    async fn relay(
        &self,
        answer: reqwest::Response,
        pieces: &mpsc::Sender<std::io::Result<String>>,
        call_usage: &mut CallUsage,
    ) {
        let mask = Mask::with_escaped(
            self.model.key.iter().filter(|key| key.len() > 3).cloned().collect(),
        );
        let mut lines =
            lines(StreamReader::new(answer.bytes_stream().map_err(std::io::Error::other)));
        let mut whole = String::new();
        while let Some(line) = lines.next().await {
            match line.as_deref().map(|line| (line, line.strip_prefix("data:"))) {
                Ok((_, Some(event))) => self.record(event, call_usage),
                Ok((line, None))
                    if whole.len() < limits::REQUEST_BYTES && call_usage.meter.received == 0 =>
                {
                    whole.push_str(line)
                }
                _ => {}
            }
            let _ = pieces
                .send(line.map(|line| mask.apply(&line) + "\n").map_err(std::io::Error::other))
                .await;
        }
        self.record(&whole, call_usage);
    }

    /// Takes an event of a stream, or a whole answer.
    fn record(&self, text: &str, call_usage: &mut CallUsage) {
        if let Ok(event) = serde_json::from_str(text) {
            call_usage.meter.record(&event);
            self.signatures.lock().remember(&event);
        }
    }
}
