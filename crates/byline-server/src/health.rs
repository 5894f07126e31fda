//! What an operator's monitoring asks. None of it needs a credential or names anything.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};

use crate::Server;
use crate::problem::{Answer, Failure};

const BUCKETS: [f64; 7] = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 25.0];

/// The process's counters.
#[derive(Clone)]
pub struct Metrics(Option<PrometheusHandle>);

impl Metrics {
    pub fn global() -> Self {
        static GLOBAL: LazyLock<Metrics> = LazyLock::new(|| {
            let installed = PrometheusBuilder::new()
                .set_buckets(&BUCKETS)
                .and_then(PrometheusBuilder::install_recorder);
            Metrics(
                installed
                    .inspect_err(|error| tracing::error!(%error, "there will be no metrics"))
                    .ok(),
            )
        });
        GLOBAL.clone()
    }

    /// Folds samples into their buckets, so that they do not pile up when nobody scrapes.
    pub async fn keep_up(self) {
        while let Some(handle) = &self.0 {
            tokio::time::sleep(Duration::from_secs(1)).await;
            handle.run_upkeep();
        }
    }
}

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
    server.workspaces.list().await?;
    Ok("ok\n")
}

async fn metrics(State(server): State<Arc<Server>>) -> String {
    for (worker, lag) in server.workspaces.lags() {
        metrics::gauge!("byline_worker_lag_entries", "worker" => worker).set(lag as f64);
    }
    server.metrics.0.as_ref().map(PrometheusHandle::render).unwrap_or_default()
}
