//! Mounts routes. Mounting one also describes it, so the OpenAPI document cannot miss any.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, on};
use byline_types::api::{Message, Method, PathParams, Route, WORKSPACES};
use byline_types::id::EntryId;
use byline_workspace::conversation::messages;
use byline_workspace::positions::DIRECTOR;
use byline_workspace::{Error, Reading, Writing};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::incoming::Incoming;
use crate::openapi::Document;
use crate::problem::Answer;
use crate::state::Server;

type Handler = Arc<dyn Fn(Incoming) -> BoxFuture<'static, Answer> + Send + Sync>;

#[derive(Default)]
pub(crate) struct Api {
    router: Router<Arc<Server>>,
    pub document: Document,
    /// Whether routes are described as they are mounted. That takes megabytes, so a server does it
    /// only once it is asked for the document.
    describes: bool,
}

impl Api {
    pub(crate) fn router(mount: fn(&mut Self)) -> Router<Arc<Server>> {
        let mut api = Self::default();
        mount(&mut api);
        api.router
    }

    pub(crate) fn openapi(mount: fn(&mut Self)) -> Value {
        let mut api = Self { describes: true, ..Self::default() };
        mount(&mut api);
        api.document.finish()
    }

    /// A route that is one reading operation.
    pub(crate) fn read<P, I, O>(
        &mut self,
        route: Route<P, I, O>,
        operation: fn(&Reading, P, I) -> Result<O, Error>,
    ) where
        P: PathParams + Send + 'static,
        I: DeserializeOwned + JsonSchema + Send + 'static,
        O: Serialize + JsonSchema + Send + 'static,
    {
        self.read_as(route, operation, None);
    }

    /// One that shows what the director derives from the log, which first gets a moment to catch up.
    pub(crate) fn read_after_director<P, I, O>(
        &mut self,
        route: Route<P, I, O>,
        operation: fn(&Reading, P, I) -> Result<O, Error>,
    ) where
        P: PathParams + Send + 'static,
        I: DeserializeOwned + JsonSchema + Send + 'static,
        O: Serialize + JsonSchema + Send + 'static,
    {
        self.read_as(route, operation, Some(DIRECTOR));
    }

    /// The same, where the operation's result is only written as the route's is.
    pub(crate) fn read_as<P, I, O: JsonSchema, Same: Serialize + 'static>(
        &mut self,
        route: Route<P, I, O>,
        operation: fn(&Reading, P, I) -> Result<Same, Error>,
        after: Option<&'static str>,
    ) where
        P: PathParams + Send + 'static,
        I: DeserializeOwned + JsonSchema + Send + 'static,
    {
        let status = route.status;
        self.custom(route, move |mut incoming| async move {
            let (caller, params, input) = incoming.open().await?;
            let workspaces = &incoming.server.workspaces;
            if let Some(worker) = after {
                workspaces.await_worker(worker, caller.workspace()).await;
            }
            // Encoding megabytes on the threads that serve connections would stall every caller.
            let answer = move |op: &Reading| Ok(reply(status, &operation(op, params, input)?));
            workspaces.read(&caller, answer).await?
        });
    }

    /// A route that is one writing operation.
    pub(crate) fn write<P, I, O>(
        &mut self,
        route: Route<P, I, O>,
        operation: fn(&Writing, P, I) -> Result<O, Error>,
    ) where
        P: PathParams + Clone + Send + 'static,
        I: DeserializeOwned + JsonSchema + Clone + Send + 'static,
        O: Serialize + DeserializeOwned + JsonSchema + Send + 'static,
    {
        let status = route.status;
        self.custom(route, move |mut incoming| async move {
            let (caller, params, input) = incoming.open().await?;
            let workspaces = &incoming.server.workspaces;
            reply(
                status,
                &workspaces.write_once(&caller, move |op| operation(op, params, input)).await?,
            )
        });
    }

    /// A route that changes a message. A repeat is answered with the message as it now stands.
    pub(crate) fn write_message<I>(
        &mut self,
        route: Route<EntryId, I, Message>,
        operation: fn(&Writing, EntryId, I) -> Result<(), Error>,
    ) where
        I: DeserializeOwned + JsonSchema + Clone + Send + 'static,
    {
        let status = route.status;
        self.custom(route, move |mut incoming| async move {
            let (caller, id, input) = incoming.open().await?;
            let workspaces = &incoming.server.workspaces;
            workspaces.write_once(&caller, move |op| operation(op, id, input)).await?;
            reply(status, &workspaces.read(&caller, move |op| messages::get(op, id)).await?)
        });
    }

    /// A route whose handler does more than call one operation.
    pub(crate) fn custom<P, I: JsonSchema, O: JsonSchema, F>(
        &mut self,
        route: Route<P, I, O>,
        handler: impl Fn(Incoming) -> F + Send + Sync + 'static,
    ) where
        F: Future<Output = Answer> + Send + 'static,
    {
        if self.describes {
            self.document.describe(&route);
        }
        let method = match route.method {
            Method::Get => MethodFilter::GET,
            Method::Post => MethodFilter::POST,
            Method::Patch => MethodFilter::PATCH,
            Method::Delete => MethodFilter::DELETE,
        };
        self.mount(
            route.name,
            method,
            route.path,
            Arc::new(move |incoming| handler(incoming).boxed()),
        );
    }

    /// A route of another protocol, which brings its own description.
    pub(crate) fn foreign<F>(
        &mut self,
        (name, method, path): (&'static str, axum::http::Method, &str),
        description: Value,
        handler: fn(Incoming) -> F,
    ) where
        F: Future<Output = Answer> + Send + 'static,
    {
        if self.describes {
            self.document.add(name, method.as_str(), path, description);
        }
        if let Ok(method) = MethodFilter::try_from(method) {
            self.mount(name, method, path, Arc::new(move |incoming| handler(incoming).boxed()));
        }
    }

    fn mount(&mut self, name: &'static str, method: MethodFilter, path: &str, handler: Handler) {
        let serve = move |State(server): State<Arc<Server>>, request: Request| async move {
            let (started, is_read) = (Instant::now(), request.method().is_safe());
            let answer = async {
                let response = handler(Incoming::new(server, request).await?).await?;
                crate::outgoing::bounded(response, is_read).await
            };
            record_response(name, started, answer.await)
        };
        let path = format!("{WORKSPACES}/{{slug}}{path}");
        self.router = std::mem::take(&mut self.router).route(&path, on(method, serve));
    }
}

/// Logs and counts an answer by its route's name. Paths, headers and bodies are never logged.
fn record_response(route: &'static str, started: Instant, answer: Answer) -> Response {
    let seconds = started.elapsed().as_secs_f64();
    let mut response = match answer {
        Ok(response) => {
            tracing::debug!(route, status = response.status().as_u16(), seconds, "answered");
            response
        }
        Err(failure) => {
            let problem = failure.problem();
            tracing::info!(route, status = problem.status, code = problem.code, seconds, "refused");
            failure.into_response()
        }
    };
    let class = match response.status().as_u16() {
        ..400 => "ok",
        400..500 => "refused",
        _ => "failed",
    };
    metrics::histogram!("byline_request_seconds", "route" => route, "outcome" => class)
        .record(seconds);
    let headers = response.headers_mut();
    headers.entry(CACHE_CONTROL).or_insert(HeaderValue::from_static("private, no-store"));
    headers.insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

pub(crate) fn reply(status: u16, body: &impl Serialize) -> Answer {
    Ok(match StatusCode::from_u16(status) {
        Ok(StatusCode::NO_CONTENT) => StatusCode::NO_CONTENT.into_response(),
        status => json_reply(
            status.unwrap_or_default(),
            serde_json::to_string(body).map_err(Error::from)?,
        ),
    })
}

pub(crate) fn json_reply(status: StatusCode, json: String) -> Response {
    let mut response = Response::new(Body::from(json));
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
