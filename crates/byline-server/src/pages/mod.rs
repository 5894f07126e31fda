//! The web app: static files, built into the binary, that call the same API as any other client.

mod bundle;

use std::borrow::Cow;
use std::sync::Arc;

use axum::Router;
use axum::extract::Path;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, ETAG, IF_NONE_MATCH, REFERRER_POLICY,
    X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, HeaderName, StatusCode};
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;
use rust_embed::RustEmbed;
use sha2::{Digest, Sha256};

use crate::problem::{Answer, Failure};
use crate::state::Server;

/// Nothing inline, and nothing from elsewhere.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; manifest-src 'self'; worker-src 'self'; \
                      form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// Its addresses are relative, so each workspace has it below its own, and is an app of its own.
const MANIFEST: &str = "app.webmanifest";

#[derive(RustEmbed)]
#[folder = "web"]
struct Files;

pub(crate) fn routes() -> Router<Arc<Server>> {
    let app = get(async |Path(place): Path<String>, headers: HeaderMap| {
        let is_manifest = place.split_once('/').is_some_and(|(_, below)| below == MANIFEST);
        file(if is_manifest { MANIFEST } else { "index.html" }, &headers)
    });
    let asset = get(async |Path(name): Path<String>, headers: HeaderMap| file(&name, &headers));
    Router::new()
        .route("/", get(async || Redirect::to("/w/main")))
        .route("/w/{*place}", app)
        .route("/assets/{*name}", asset)
        .route_layer(tower_http::compression::CompressionLayer::new())
}

fn file(name: &str, request: &HeaderMap) -> Answer {
    let file = Files::get(name).ok_or_else(Failure::no_route)?;
    let source = |name: &str| String::from_utf8(Files::get(name)?.data.into()).ok();
    let body: Option<Cow<[u8]>> = match name.rsplit_once('.') {
        Some((_, "js")) => bundle::script(name, &source).map(|text| text.into_bytes().into()),
        Some((_, "css")) => bundle::stylesheet(name, &source).map(|text| text.into_bytes().into()),
        _ => Some(file.data),
    };
    let body = body.ok_or_else(Failure::no_route)?;
    let tag = format!(r#"W/"{}""#, hex::encode(&Sha256::digest(&body)[..8]));
    let headers = [
        (CONTENT_TYPE, file.metadata.mimetype()),
        (CACHE_CONTROL, "private, no-cache"),
        (ETAG, &tag),
        (CONTENT_SECURITY_POLICY, POLICY),
        (REFERRER_POLICY, "same-origin"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (HeaderName::from_static("service-worker-allowed"), "/w/"),
    ];
    Ok(match request.get(IF_NONE_MATCH).is_some_and(|known| *known == tag) {
        true => (StatusCode::NOT_MODIFIED, headers).into_response(),
        false => (headers, body).into_response(),
    })
}
