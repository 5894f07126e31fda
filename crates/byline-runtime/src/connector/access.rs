//! Opens a session with the credential that a principal has, renewing a person's tokens as needed.

use std::time::Duration;

use byline_workspace::agents::connectors::accounts::{
    self, RENEWAL_LEASE, Renewal, Renewed, StaleToken,
};
use byline_workspace::agents::connectors::endpoint::ConnectorEndpoint;
use byline_workspace::{Caller, Error, OAuthTokens, Result, Workspaces};

use super::fault::Fault;
use super::oauth::{Provider, in_time};
use super::session::Session;

/// How often someone else's renewal is looked at.
const POLL: Duration = Duration::from_millis(100);

/// `caller` stores renewed tokens. It is the system, or the person whose they are.
pub(crate) async fn open(
    workspaces: &Workspaces,
    caller: &Caller,
    endpoint: &ConnectorEndpoint,
) -> Result<Result<Session, Fault>> {
    if endpoint.person.is_none() {
        return Ok(Session::open(endpoint, endpoint.target.http.secret.clone()).await);
    }
    let Some(tokens) = &endpoint.tokens else { return Ok(Err(Fault::NoAccount)) };
    // With no refresh token, the access token is used for as long as it is taken.
    let is_due = tokens.refresh.is_some()
        && tokens.renew_at.is_some_and(|at| at <= workspaces.clock().now());
    if !is_due {
        match Session::open(endpoint, Some(tokens.access.clone())).await {
            Err(Fault::Unauthorized(_)) => {}
            opened => return Ok(opened),
        }
    }
    Ok(match renew(workspaces, caller, endpoint, tokens.access.clone()).await? {
        Ok(tokens) => Session::open(endpoint, Some(tokens.access)).await,
        Err(fault) => Err(fault),
    })
}

/// Replaces an access token. Once begun, it goes on even if its turn is stopped: the provider may
/// have spent the old refresh token, and the new one has to be stored.
pub(crate) async fn renew(
    workspaces: &Workspaces,
    caller: &Caller,
    endpoint: &ConnectorEndpoint,
    access: String,
) -> Result<Result<OAuthTokens, Fault>> {
    let Some(person) = endpoint.person else { return Ok(Err(Fault::Unauthorized(None))) };
    let stale = StaleToken { connector: endpoint.id, person, access };
    let (workspaces, caller, endpoint) = (workspaces.clone(), caller.clone(), endpoint.clone());
    let renewing = tokio::spawn(async move {
        let old = loop {
            let stale = stale.clone();
            match workspaces.write(&caller, move |op| accounts::claim_renewal(op, &stale)).await? {
                Renewal::Claimed(old) => break old,
                Renewal::Over(tokens) => return Ok(tokens.ok_or(Fault::NoAccount)),
                Renewal::Busy => tokio::time::sleep(POLL).await,
            }
        };
        let asking =
            async { Provider::of(&endpoint).await?.refresh(old, workspaces.clock().now()).await };
        let renewed = in_time(RENEWAL_LEASE * 3 / 4, asking).await.unwrap_or_else(Renewed::Failed);
        let kept = renewed.clone();
        workspaces.write(&caller, move |op| accounts::end_renewal(op, &stale, kept)).await?;
        Ok(match renewed {
            Renewed::Tokens(tokens) => Ok(tokens),
            Renewed::Rejected => Err(Fault::NoAccount),
            Renewed::Failed(cause) => {
                Err(Fault::Refused(format!("needs a new token, but {cause}")))
            }
        })
    });
    renewing.await.map_err(|error| Error::Internal(error.to_string()))?
}
