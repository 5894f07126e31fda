//! What an operator's monitoring asks. None of it needs a credential or names anything.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;

use crate::problem::{Answer, Failure};
use crate::state::Server;

pub(crate) fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .route("/metrics", get(metrics))
}

async fn ready(State(server): State<Arc<Server>>) -> Answer<&'static str> {
    if server.stopping.is_cancelled() {
        return Err(Failure::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "unavailable",
            "the server is stopping",
        ));
    }
    server.workspaces.check_ready().await.map_err(|error| {
        tracing::error!(%error, "the server is not ready");
        let detail = "the server cannot store writes; its log has the cause";
        Failure::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", detail)
    })?;
    Ok("ok\n")
}

async fn metrics(State(server): State<Arc<Server>>) -> String {
    for (worker, lag) in server.workspaces.lags() {
        metrics::gauge!("byline_worker_lag_entries", "worker" => worker).set(lag as f64);
    }
    server.metrics.render()
}
