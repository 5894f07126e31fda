//! The process's counters, kept for Prometheus.

use std::sync::LazyLock;
use std::time::Duration;

use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};

const BUCKETS: [f64; 7] = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 25.0];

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
    pub async fn run_upkeep(self) {
        while let Some(handle) = &self.0 {
            tokio::time::sleep(Duration::from_secs(1)).await;
            handle.run_upkeep();
        }
    }

    pub(crate) fn render(&self) -> String {
        self.0.as_ref().map(PrometheusHandle::render).unwrap_or_default()
    }
}
