//! What is stored sealed for a connector, and for each person's account at its service.

use byline_store::tables::{ConnectionRow, ConnectorRow};
use byline_types::Timestamp;
use byline_types::id::ThreadId;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::kernel::http_target::HttpTarget;
use crate::kernel::vault::Vault;

#[derive(Clone, Serialize, Deserialize)]
pub struct ConnectorTarget {
    pub http: HttpTarget,
    /// For personal credentials: the provider that it named when it was added. No other is used.
    pub issuer: Option<String>,
    /// One that an admin has registered there.
    pub client: Option<OAuthClient>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct OAuthClient {
    pub id: String,
    pub secret: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct OAuthTokens {
    pub access: String,
    pub refresh: Option<String>,
    /// When the access token is to be renewed, which is a little before it expires.
    pub renew_at: Option<Timestamp>,
    /// Whom they were issued to.
    pub client: OAuthClient,
}

/// A person's visit to a provider, from which they have yet to come back.
#[derive(Clone, Serialize, Deserialize)]
pub struct OAuthAttempt {
    pub state: String,
    /// The PKCE verifier, and what else the provider's answer is checked against.
    pub checks: Value,
    pub client: OAuthClient,
    pub thread_id: Option<ThreadId>,
    pub expires_at: Timestamp,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Account {
    pub tokens: Option<OAuthTokens>,
    pub attempts: Vec<OAuthAttempt>,
}

impl ConnectorTarget {
    pub(crate) fn unseal(vault: &Vault, row: &ConnectorRow) -> Option<Self> {
        serde_json::from_str(&vault.open(row.id, row.sealed.as_ref()?)?).ok()
    }

    pub fn secrets(self) -> impl Iterator<Item = String> {
        // Some services put a key in the address. A mere word there would be blotted out of all text.
        let parts =
            self.http.url.splitn(4, '/').nth(3).unwrap_or_default().split(['/', '?', '&', '=']);
        let is_key = |part: &&str| part.len() >= 16 && part.contains(|c: char| c.is_ascii_digit());
        let keys: Vec<_> = parts.filter(is_key).map(String::from).collect();
        keys.into_iter().chain(self.http.secret).chain(self.client.and_then(|client| client.secret))
    }
}

impl Account {
    pub(crate) fn unseal(vault: &Vault, row: &ConnectionRow) -> Option<Self> {
        serde_json::from_str(&vault.open(row.person_id, &row.sealed)?).ok()
    }

    pub(crate) fn secrets(self) -> impl Iterator<Item = String> {
        self.tokens.into_iter().flat_map(|tokens| tokens.refresh.into_iter().chain([tokens.access]))
    }
}
