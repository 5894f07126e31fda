//! What this machine gives its sandboxes.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::Semaphore;

pub struct Host {
    /// The data folder, which holds their work folders and which they never see.
    pub data: PathBuf,
    /// The `byline` binary, which is each sandbox's first process.
    pub program: PathBuf,
    /// Byline's API, which the proxy calls with the run's token.
    pub api: axum::Router,
    pub disk: super::disk::Disk,
    pub cgroups: Option<super::cgroup::Cgroups>,
    /// A permit for each run that may be under way.
    pub permits: Arc<Semaphore>,
}
