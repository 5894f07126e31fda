//! What people ask of a connector that takes its server or its provider to answer.

use std::time::Duration;

use byline_core::mask::Mask;
use byline_types::api::{ConnectionRedirect, Connector, NewConnection, NewConnector};
use byline_types::id::ThreadId;
use byline_workspace::agents::connectors::catalog::Listing;
use byline_workspace::agents::connectors::endpoint::ConnectorEndpoint;
use byline_workspace::agents::connectors::{self, accounts};
use byline_workspace::{Caller, Error, Result, Workspaces};
use serde::Deserialize;

use super::access;
use super::fault::{Fault, quoted};
use super::oauth::{Provider, in_time};
use super::session::Session;

/// How long all that one request asks of a provider may take.
const PROVIDER_TIME: Duration = Duration::from_secs(20);

/// The server's words may repeat what it was sent.
fn failed(endpoint: &ConnectorEndpoint, cause: &str) -> Error {
    let token = endpoint.tokens.iter().map(|tokens| tokens.access.clone());
    let mask = Mask::with_escaped(endpoint.target.clone().secrets().chain(token).collect());
    Error::conflict("connector_failed", mask.apply(cause))
}

pub async fn create(
    workspaces: &Workspaces,
    caller: &Caller,
    new: NewConnector,
) -> Result<Connector> {
    let mut endpoint = workspaces.read(caller, move |op| connectors::to_create(op, new)).await?;
    let secret = endpoint.target.http.secret.clone();
    let (listing, challenge) = match Session::open(&endpoint, secret.clone()).await {
        Ok(session) => (session.listing, None),
        Err(Fault::Unauthorized(challenge)) if secret.is_none() => {
            (Listing::default(), Some(challenge))
        }
        Err(fault) => return Err(failed(&endpoint, &fault.in_words(&endpoint.name))),
    };
    if endpoint.person.is_some() || challenge.is_some() {
        let finding = in_time(PROVIDER_TIME, async {
            let provider = Provider::discover(&endpoint, challenge.flatten().as_deref()).await?;
            let mut provider =
                provider.ok_or("its server names no OAuth provider; give a shared secret")?;
            provider.client().await.map(|_| provider.issuer)
        });
        endpoint.target.issuer = Some(finding.await.map_err(|cause| failed(&endpoint, &cause))?);
    }
    workspaces.write_once(caller, move |op| connectors::create(op, endpoint, &listing)).await
}

pub async fn test(workspaces: &Workspaces, caller: &Caller, name: String) -> Result<Connector> {
    let endpoint = workspaces.read(caller, move |op| connectors::to_test(op, &name)).await?;
    let opened = access::open(workspaces, caller, &endpoint).await?;
    let listing =
        opened.map_err(|fault| failed(&endpoint, &fault.in_words(&endpoint.name)))?.listing;
    workspaces.write(caller, move |op| connectors::note_test(op, endpoint.id, &listing)).await
}

pub async fn connect(
    workspaces: &Workspaces,
    caller: &Caller,
    name: String,
    NewConnection { thread_id }: NewConnection,
) -> Result<ConnectionRedirect> {
    let endpoint =
        workspaces.read(caller, move |op| accounts::to_connect(op, &name, thread_id)).await?;
    let now = workspaces.clock().now();
    let begun = in_time(PROVIDER_TIME, async {
        Provider::of(&endpoint).await?.begin(thread_id, now).await
    })
    .await;
    let (url, attempt) = begun.map_err(|cause| failed(&endpoint, &cause))?;
    workspaces.write(caller, move |op| accounts::begin(op, endpoint.id, attempt)).await?;
    Ok(ConnectionRedirect { url })
}

/// What a provider sends the browser back with.
#[derive(Deserialize)]
pub struct ProviderAnswer {
    #[serde(default)]
    state: String,
    code: Option<String>,
    iss: Option<String>,
    error: Option<String>,
}

pub enum Connected {
    /// With the thread to go back to.
    Yes(Option<ThreadId>),
    /// The cause is stored with the connection.
    Failed,
    /// The caller did not begin this attempt, or it is over.
    Expired,
}

pub async fn finish_connecting(
    workspaces: &Workspaces,
    caller: &Caller,
    name: String,
    ProviderAnswer { state, code, iss, error }: ProviderAnswer,
) -> Result<Connected> {
    let endpoint = workspaces.read(caller, move |op| accounts::to_connect(op, &name, None)).await?;
    let id = endpoint.id;
    let taking = workspaces.write(caller, move |op| accounts::take_attempt(op, id, &state));
    let Some(attempt) = taking.await? else { return Ok(Connected::Expired) };
    let (thread_id, now) = (attempt.thread_id, workspaces.clock().now());
    let outcome = in_time(PROVIDER_TIME, async {
        let error = quoted(error.as_deref().unwrap_or("no code"));
        let code = code.ok_or(format!("the OAuth provider did not allow it: {error}"))?;
        Provider::of(&endpoint).await?.exchange(attempt, (&code, iss.as_deref()), now).await
    });
    let outcome = outcome.await;
    let is_connected = outcome.is_ok();
    workspaces.write(caller, move |op| accounts::finish(op, id, outcome)).await?;
    if !is_connected {
        return Ok(Connected::Failed);
    }
    if workspaces.read(caller, move |op| connectors::awaits_listing(op, id)).await?
        && let Err(error) = test(workspaces, caller, endpoint.name).await
    {
        let cause = Err(format!("its tools could not be listed: {error}"));
        workspaces.write(caller, move |op| accounts::finish(op, id, cause)).await?;
        return Ok(Connected::Failed);
    }
    Ok(Connected::Yes(thread_id))
}
