//! The operator's OpenID Connect provider: its settings, and what discovery last said of it.

use std::time::Instant;

use openidconnect::core::CoreProviderMetadata;
use tokio::sync::Mutex;

#[derive(Clone)]
pub struct SsoSettings {
    pub name: String,
    pub issuer: String,
    pub client_id: String,
    pub client_secret: Option<String>,
}

pub struct Provider {
    pub(crate) settings: SsoSettings,
    pub(crate) discovered: Mutex<Option<(Instant, CoreProviderMetadata)>>,
}

impl Provider {
    pub fn new(settings: SsoSettings) -> Self {
        Self { settings, discovered: Mutex::default() }
    }
}
