//! The web app: static files, built into the binary, that call the same API as any other client.

use std::sync::Arc;

use axum::Router;
use axum::extract::Path;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE, ETAG, IF_NONE_MATCH, REFERRER_POLICY,
    X_CONTENT_TYPE_OPTIONS,
};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;
use rust_embed::RustEmbed;

use crate::problem::{Answer, Failure};
use crate::state::Server;

/// Nothing inline, and nothing from elsewhere.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                      connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

#[derive(RustEmbed)]
#[folder = "web"]
struct Files;

pub(crate) fn routes() -> Router<Arc<Server>> {
    let app = get(async |headers: HeaderMap| file("index.html", &headers));
    let asset = get(async |Path(name): Path<String>, headers: HeaderMap| file(&name, &headers));
    Router::new()
        .route("/", get(async || Redirect::to("/w/main")))
        .route("/w/{*place}", app)
        .route("/assets/{*name}", asset)
        .route_layer(tower_http::compression::CompressionLayer::new())
}

fn file(name: &str, request: &HeaderMap) -> Answer {
    let file = Files::get(name).ok_or_else(Failure::no_route)?;
    let tag = format!(r#"W/"{}""#, hex::encode(&file.metadata.sha256_hash()[..8]));
    let headers = [
        (CONTENT_TYPE, file.metadata.mimetype()),
        (CACHE_CONTROL, "private, no-cache"),
        (ETAG, &tag),
        (CONTENT_SECURITY_POLICY, POLICY),
        (REFERRER_POLICY, "same-origin"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    if request.get(IF_NONE_MATCH).is_some_and(|known| *known == tag) {
        return Ok((StatusCode::NOT_MODIFIED, headers).into_response());
    }
    Ok(match str::from_utf8(&file.data) {
        Ok(code) if name.ends_with(".js") || name.ends_with(".css") => {
            (headers, without_comments(code)).into_response()
        }
        _ => (headers, file.data.clone()).into_response(),
    })
}

/// Empties the lines that are only a comment, which are a fifth of what would be sent. Line numbers
/// stay true. A browser test checks that no script loses anything else.
fn without_comments(code: &str) -> String {
    let mut in_block = false;
    let lines = code.lines().map(|line| {
        let text = line.trim();
        let is_block = in_block || text.starts_with("/*");
        let rest = text.split_once("*/").map(|(_, rest)| rest);
        in_block = is_block && rest.is_none();
        let is_comment =
            if is_block { rest.is_none_or(str::is_empty) } else { text.starts_with("//") };
        if is_comment { "" } else { line }
    });
    lines.flat_map(|line| [line, "\n"]).collect()
}
