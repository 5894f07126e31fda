//! All that it takes to reach a connector's server for one principal.

use std::time::Duration;

use byline_store::tables::{ConnectionRow, ConnectorRow};
use byline_types::api::{CONNECTOR_CALLBACK_PATH, ConnectorCredential, WORKSPACES};
use byline_types::id::{ConnectorId, PrincipalId};

use crate::kernel::connector_secrets::{Account, ConnectorTarget, OAuthTokens};
use crate::kernel::{Error, Reading, Result};

#[derive(Clone)]
pub struct ConnectorEndpoint {
    pub id: ConnectorId,
    pub name: String,
    pub target: ConnectorTarget,
    pub timeout: Duration,
    /// With personal credentials: whose, and their tokens if they have connected.
    pub person: Option<PrincipalId>,
    pub tokens: Option<OAuthTokens>,
    /// Each connector has its own, so that no provider's answer can be taken for another's.
    pub redirect_url: String,
}

pub(crate) fn named(op: &Reading, name: &str) -> Result<ConnectorRow> {
    op.tx.first(ConnectorRow::called(&name.to_ascii_lowercase()))?.ok_or(Error::NotFound)
}

pub(super) fn target(op: &Reading, row: &ConnectorRow) -> Result<ConnectorTarget> {
    ConnectorTarget::unseal(&op.shared.vault, row).ok_or_else(|| {
        let message = format!(
            "the address of the connector {} was lost with its key; remove it, and add it again",
            row.name
        );
        Error::conflict("undecryptable", message)
    })
}

pub(super) fn redirect_url(op: &Reading, name: &str) -> String {
    let (base, path) =
        (&op.shared.settings.public_url, CONNECTOR_CALLBACK_PATH.replace("{name}", name));
    format!("{base}{WORKSPACES}/{}{path}", op.caller.slug())
}

/// It has no tokens but those of the principal whose rights `op` uses.
pub(crate) fn for_principal(op: &Reading, row: &ConnectorRow) -> Result<ConnectorEndpoint> {
    let person = (row.credential == ConnectorCredential::Personal).then(|| op.principal().id);
    let connection = person.map(|id| op.tx.first(ConnectionRow::at(id, row.id))).transpose()?;
    let account = connection.flatten().and_then(|row| Account::unseal(&op.shared.vault, &row));
    Ok(ConnectorEndpoint {
        id: row.id,
        name: row.name.clone(),
        target: target(op, row)?,
        timeout: Duration::from_secs(row.timeout_seconds.into()),
        person,
        tokens: account.and_then(|account| account.tokens),
        redirect_url: redirect_url(op, &row.name),
    })
}
