//! What every handler is given.

use byline_workspace::Workspaces;
use tokio_util::sync::CancellationToken;

use crate::prometheus::Metrics;
use crate::sso_provider::Provider;

pub struct Server {
    pub workspaces: Workspaces,
    pub metrics: Metrics,
    pub sso: Option<Provider>,
    /// The peers whose `X-Forwarded-For` is believed.
    pub trusted_proxies: Vec<ipnet::IpNet>,
    /// Cancelled when the server begins to shut down, which ends the live readers.
    pub stopping: CancellationToken,
}
