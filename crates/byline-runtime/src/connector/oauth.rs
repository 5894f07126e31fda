//! MCP's OAuth with the provider that a connector's server names: discovery, registration, the
//! authorization code with PKCE, and refresh. Each error says what went wrong, for a person.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use byline_types::Timestamp;
use byline_types::id::{ConnectorId, ThreadId};
use byline_types::time::{DAY, MINUTE};
use byline_workspace::agents::connectors::accounts::Renewed;
use byline_workspace::agents::connectors::endpoint::ConnectorEndpoint;
use byline_workspace::{OAuthAttempt, OAuthClient, OAuthTokens};
use parking_lot::Mutex;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, CredentialStore, InMemoryCredentialStore, InMemoryStateStore,
    OAuthClientConfig, OAuthTokenResponse, StateStore, StoredCredentials,
};
use serde_json::json;
use url::Url;

use super::fault::{quoted, root_cause};

const ATTEMPT_LIFE: Duration = MINUTE.saturating_mul(15);
/// Providers limit registrations, and may forget one without a word. So one serves everyone who
/// connects within this time, and each keeps the client that their tokens were issued to.
const REGISTRATION_REUSE: Duration = MINUTE.saturating_mul(10);

pub(super) struct Provider<'a> {
    endpoint: &'a ConnectorEndpoint,
    manager: AuthorizationManager,
    states: InMemoryStateStore,
    pub issuer: String,
    registers: bool,
}

fn in_words(error: AuthError) -> String {
    let cause = root_cause(&error);
    let own_words = cause.split_once("error response: ").map_or(&*cause, |(_, words)| words);
    format!("the OAuth provider failed: {own_words}")
}

pub(super) async fn in_time<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, String>>,
) -> Result<T, String> {
    let outcome = tokio::time::timeout(limit, work).await;
    outcome.unwrap_or_else(|_| Err("the OAuth provider did not answer".into()))
}

impl<'a> Provider<'a> {
    /// `None` if the server names none. `challenge` is its `WWW-Authenticate`, if that is at hand.
    pub(super) async fn discover(
        endpoint: &'a ConnectorEndpoint,
        challenge: Option<&str>,
    ) -> Result<Option<Self>, String> {
        let url = Url::parse(&endpoint.target.http.url).map_err(|error| error.to_string())?;
        // A server on the internet is not to direct Byline's requests into its own network.
        let manager = match is_private(&url).await {
            true => AuthorizationManager::new_allowing_private_addresses(url.clone()).await,
            false => AuthorizationManager::new(url.clone()).await,
        };
        let (mut manager, states) = (manager.map_err(in_words)?, InMemoryStateStore::new());
        let found = manager.resolve_metadata_from_challenge(challenge).await.map_err(in_words)?;
        if !found.source.is_discovered() {
            return Ok(None);
        }
        let metadata = found.metadata;
        let is_safe = |address: &String| {
            Url::parse(address).is_ok_and(|one| ["https", url.scheme()].contains(&one.scheme()))
        };
        let addresses = [&metadata.authorization_endpoint, &metadata.token_endpoint];
        if !addresses.into_iter().chain(&metadata.registration_endpoint).all(is_safe) {
            return Err("the OAuth provider has an endpoint that is not an https address".into());
        }
        let issuer = metadata.issuer.clone().unwrap_or_else(|| metadata.token_endpoint.clone());
        if endpoint.target.issuer.as_ref().is_some_and(|known| *known != issuer) {
            return Err(format!(
                "{} now names another OAuth provider, {}; an admin has to add it again",
                endpoint.name,
                quoted(&issuer)
            ));
        }
        let registers = metadata.registration_endpoint.is_some();
        manager.set_metadata(metadata);
        manager.set_state_store(states.clone());
        Ok(Some(Self { endpoint, manager, states, issuer, registers }))
    }

    pub(super) async fn of(endpoint: &'a ConnectorEndpoint) -> Result<Self, String> {
        let gone =
            || format!("the server of {} is down, or names no OAuth provider", endpoint.name);
        Self::discover(endpoint, None).await?.ok_or_else(gone)
    }

    /// The client that an admin has given, or else one that the provider registers.
    pub(super) async fn client(&mut self) -> Result<OAuthClient, String> {
        type Registered = HashMap<ConnectorId, (Instant, OAuthClient)>;
        static REGISTERED: LazyLock<Mutex<Registered>> = LazyLock::new(Mutex::default);

        let ConnectorEndpoint { id, target, redirect_url, .. } = self.endpoint;
        REGISTERED.lock().retain(|_, (at, _)| at.elapsed() < REGISTRATION_REUSE);
        let recent = REGISTERED.lock().get(id).map(|(_, client)| client.clone());
        if let Some(client) = target.client.clone().or(recent) {
            return Ok(client);
        }
        if !self.registers {
            return Err(format!(
                "its OAuth provider registers no client by itself; register one there with the \
                 redirect address {redirect_url}, and give its clientId, or else give a shared secret"
            ));
        }
        // A provider takes a plain http redirect only for a program on the user's own machine.
        let kind = if redirect_url.starts_with("https:") { "web" } else { "native" };
        let config = OAuthClientConfig::new("", redirect_url).with_application_type(kind);
        self.manager.configure_client(config).map_err(in_words)?;
        let scopes = self.manager.select_scopes(None, &[]);
        let scopes: Vec<_> = scopes.iter().map(String::as_str).collect();
        let made = self.manager.register_client("Byline", redirect_url, &scopes).await;
        let made = made.map_err(in_words)?;
        let client = OAuthClient { id: made.client_id, secret: made.client_secret };
        REGISTERED.lock().insert(*id, (Instant::now(), client.clone()));
        Ok(client)
    }

    /// An admin's client goes with the secret that it has now.
    fn act_as(&mut self, client: &OAuthClient) -> Result<(), String> {
        let OAuthClient { id, secret } = self.endpoint.target.client.as_ref().unwrap_or(client);
        let mut config = OAuthClientConfig::new(id, &self.endpoint.redirect_url);
        config.client_secret.clone_from(secret);
        self.manager.configure_client(config).map_err(in_words)
    }

    /// The provider's page, and what its answer will be checked against.
    pub(super) async fn begin(
        mut self,
        thread_id: Option<ThreadId>,
        now: Timestamp,
    ) -> Result<(String, OAuthAttempt), String> {
        let client = self.client().await?;
        self.act_as(&client)?;
        let scopes = self.manager.select_scopes(None, &[]);
        let scopes: Vec<_> = scopes.iter().map(String::as_str).collect();
        let page = self.manager.get_authorization_url(&scopes).await.map_err(in_words)?;
        let mut page = Url::parse(&page).map_err(|error| error.to_string())?;
        // OpenID Connect ignores this scope without it, and then gives no refresh token.
        if scopes.contains(&"offline_access") {
            page.query_pairs_mut().append_pair("prompt", "consent");
        }
        let state = page.query_pairs().filter(|(name, _)| name == "state").last();
        let state = state.unwrap_or_default().1.into_owned();
        let checks = json!(self.states.load(&state).await.map_err(in_words)?);
        let expires_at = now + ATTEMPT_LIFE;
        Ok((page.into(), OAuthAttempt { state, checks, client, thread_id, expires_at }))
    }

    /// `issuer` is the one that the provider's answer names, if it does.
    pub(super) async fn exchange(
        mut self,
        OAuthAttempt { state, checks, client, .. }: OAuthAttempt,
        (code, issuer): (&str, Option<&str>),
        now: Timestamp,
    ) -> Result<OAuthTokens, String> {
        self.act_as(&client)?;
        let checks = serde_json::from_value(checks).map_err(|error| error.to_string())?;
        self.states.save(&state, checks).await.map_err(in_words)?;
        let answer = self.manager.exchange_code_for_token_with_issuer(code, &state, issuer).await;
        Ok(tokens(&answer.map_err(in_words)?, client, now))
    }

    pub(super) async fn refresh(
        mut self,
        old: OAuthTokens,
        now: Timestamp,
    ) -> Result<Renewed, String> {
        self.act_as(&old.client)?;
        let held = json!({"access_token": old.access, "refresh_token": old.refresh, "token_type": "bearer"});
        let held = serde_json::from_value(held).map_err(|error| error.to_string())?;
        let held = StoredCredentials::new(old.client.id.clone(), Some(held), Vec::new(), None);
        let store = InMemoryCredentialStore::new();
        store.save(held.with_issuer(Some(self.issuer))).await.map_err(in_words)?;
        self.manager.set_credential_store(store);
        match self.manager.refresh_token().await {
            Ok(answer) => Ok(Renewed::Tokens(tokens(&answer, old.client, now))),
            Err(AuthError::AuthorizationRequired | AuthError::TokenRefreshRejected(_)) => {
                Ok(Renewed::Rejected)
            }
            // It has forgotten a client that it registered. An admin's can be given its secret again.
            Err(AuthError::TokenRefreshFailed(cause))
                if cause.contains("invalid_client") && self.endpoint.target.client.is_none() =>
            {
                Ok(Renewed::Rejected)
            }
            Err(error) => Err(in_words(error)),
        }
    }
}

fn tokens(answer: &OAuthTokenResponse, client: OAuthClient, now: Timestamp) -> OAuthTokens {
    let answer = json!(answer);
    let life =
        answer["expires_in"].as_u64().map(|seconds| Duration::from_secs(seconds).min(365 * DAY));
    OAuthTokens {
        access: answer["access_token"].as_str().unwrap_or_default().into(),
        refresh: answer["refresh_token"].as_str().map(String::from),
        renew_at: life.map(|life| now + (life - MINUTE.min(life / 2))),
        client,
    }
}

async fn is_private(url: &Url) -> bool {
    let host = format!("{}:0", url.host_str().unwrap_or_default());
    let mut addresses = tokio::net::lookup_host(host).await.into_iter().flatten().peekable();
    addresses.peek().is_some()
        && addresses.all(|address| match address.ip().to_canonical() {
            // 100.64.0.0/10 is where Tailscale, for one, puts a team's machines.
            IpAddr::V4(ip) => ip.is_private() || matches!(ip.octets(), [100, 64..128, ..]),
            IpAddr::V6(ip) => ip.is_unique_local(),
        })
}
