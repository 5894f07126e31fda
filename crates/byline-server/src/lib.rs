//! The HTTP API, the streams and the pages. It translates, and decides nothing.
//!
//! This crate is internal. It depends on neither the store nor the gate, so it can write no SQL
//! and cannot name the system's authority.

mod api;
mod audit;
mod bots;
mod connectors;
mod entries;
mod files;
mod health;
mod incoming;
mod listen;
mod mcp;
mod openapi;
mod outgoing;
mod pages;
mod problem;
mod prometheus;
mod routes;
mod rules;
mod sessions;
mod sso;
mod sso_provider;
mod state;
mod stream;
mod tools;

use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::Response;
use axum::routing::get;

use crate::api::Api;
pub use crate::listen::listen;
pub use crate::mcp::{Mcp, Toolbox};
use crate::problem::Failure;
pub use crate::prometheus::Metrics;
pub use crate::sso_provider::{Provider, SsoSettings};
pub use crate::state::Server;

/// Everything that Byline serves.
pub fn router(server: Server) -> Router {
    static OPENAPI: LazyLock<String> = LazyLock::new(|| Api::openapi(routes::all).to_string());
    let uncached = async |response: Response| ([(CACHE_CONTROL, "no-store")], response);
    health::routes()
        .route(
            "/api/v1/openapi.json",
            get(async || ([(CONTENT_TYPE, "application/json")], OPENAPI.as_str())),
        )
        .route("/api/v1/rule.schema.json", get(async || axum::Json(byline_core::rule::schema())))
        .route(sso::CALLBACK, get(sso::callback))
        .route_layer(axum::middleware::map_response(uncached))
        .merge(Api::router(routes::all))
        .merge(pages::routes())
        .fallback(async || Failure::no_route())
        .method_not_allowed_fallback(async || Failure::wrong_method())
        .with_state(Arc::new(server))
}
