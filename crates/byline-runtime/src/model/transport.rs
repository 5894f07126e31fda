//! Sends a request to a model's server, for a turn or for a sandbox.

use anyhow::Result;
use axum::http::header::CONTENT_TYPE;
use axum::http::{self, HeaderMap, HeaderValue, StatusCode};
use byline_types::api::ModelApi;
use byline_workspace::agents::models::Endpoint;
use reqwest::{RequestBuilder, Response};
use serde_json::Value;

use super::repairs::repair;

const ANTHROPIC_VERSION: &str = "2023-06-01";
pub(super) const COMPLAINT_BYTES: usize = 64 * 1024;

/// Adds the key, and the headers that the format needs beside the caller's own.
pub(super) fn authorized(
    model: &Endpoint,
    request: RequestBuilder,
    mut headers: HeaderMap,
) -> RequestBuilder {
    if model.api != ModelApi::Anthropic {
        return model.key.iter().fold(request, RequestBuilder::bearer_auth);
    }
    headers.entry("anthropic-version").or_insert(HeaderValue::from_static(ANTHROPIC_VERSION));
    model.key.iter().fold(request.headers(headers), |request, key| request.header("x-api-key", key))
}

/// Posts a request below the model's address. One that is refused is sent again if it can be mended.
/// `headers` go only to a server of Anthropic's format. An error says why nothing answers.
pub(crate) async fn post(
    model: &Endpoint,
    path: &str,
    headers: &HeaderMap,
    mut body: Value,
) -> Result<Response, String> {
    let client = crate::http::client().map_err(|error| error.to_string())?;
    loop {
        let request = client.post(format!("{}/{path}", model.base_url));
        let request = authorized(model, request, headers.clone());
        let sending =
            request.header(CONTENT_TYPE, "application/json").body(body.to_string()).send();
        let mut response = sending.await.map_err(crate::http::cause)?;
        let status = response.status();
        if ![StatusCode::BAD_REQUEST, StatusCode::UNPROCESSABLE_ENTITY].contains(&status) {
            return Ok(response);
        }
        let complaint = crate::http::body(&mut response, COMPLAINT_BYTES).await;
        if !repair(&mut body, &String::from_utf8_lossy(&complaint)) {
            let mut refusal = http::Response::new(complaint);
            (*refusal.status_mut(), *refusal.headers_mut()) = (status, response.headers().clone());
            return Ok(refusal.into());
        }
    }
}
