//! People's own accounts at connectors' services: connecting one, renewing its tokens, and ending it.

use std::time::Duration;

use byline_access::{ReadAction, WriteAction, WritePermit};
use byline_store::tables::{ConnectionRow, ConnectorRow};
use byline_types::api::Nothing;
use byline_types::entry::Fact;
use byline_types::id::{ConnectorId, PrincipalId, ThreadId};

use super::endpoint::{self, ConnectorEndpoint};
use crate::kernel::connector_secrets::{Account, OAuthAttempt, OAuthTokens};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::{Error, Reading, Result, Writing};

/// A double click or a second tab begins another, and either may be the one that comes back.
const ATTEMPTS: usize = 4;
/// A node that renews tokens gives up sooner than this.
pub const RENEWAL_LEASE: Duration = Duration::from_secs(20);

/// A connection's row and what is sealed in it, to be changed and stored.
struct Connection {
    row: ConnectionRow,
    account: Account,
}

impl Connection {
    fn of(op: &Reading, person_id: PrincipalId, connector_id: ConnectorId) -> Result<Self> {
        let row = op.tx.first(ConnectionRow::at(person_id, connector_id))?;
        let account = row.as_ref().and_then(|row| Account::unseal(&op.shared.vault, row));
        let blank = ConnectionRow {
            person_id,
            connector_id,
            sealed: Vec::new(),
            connected_at: None,
            renewing_until: None,
            error: None,
        };
        Ok(Self { row: row.unwrap_or(blank), account: account.unwrap_or_default() })
    }

    fn store(self, op: &Writing, permit: &WritePermit) -> Result<()> {
        let sealed = op.seal(self.row.person_id, &serde_json::to_string(&self.account)?)?;
        Ok(op.with(permit).put(&ConnectionRow { sealed, ..self.row })?)
    }
}

fn log(op: &Writing, permit: &WritePermit, row: &ConnectionRow, connected: bool) -> Result<()> {
    let ConnectorRow { id, name, .. } = op.tx.require(row.connector_id)?;
    let fact = Fact::ConnectionChanged { name, person_id: row.person_id, connected };
    op.log(permit, id, fact).map(drop)
}

/// The connector that the caller asks to connect to, from a thread or from elsewhere.
pub fn to_connect(op: &Reading, name: &str, thread: Option<ThreadId>) -> Result<ConnectorEndpoint> {
    op.authorize(WriteAction::ConnectAccount, WORKSPACE)?;
    thread.map(|id| op.authorize(ReadAction::Open, id)).transpose()?;
    let endpoint = endpoint::for_principal(op, &endpoint::named(op, name)?)?;
    match endpoint.person {
        Some(_) => Ok(endpoint),
        None => Err(Error::invalid(format!(
            "{} uses nobody's own account, so there is nothing to connect",
            endpoint.name
        ))),
    }
}

fn callers(op: &Reading, id: ConnectorId) -> Result<(WritePermit, Connection)> {
    let permit = op.authorize(WriteAction::ConnectAccount, WORKSPACE)?;
    Ok((permit, Connection::of(op, op.author(), op.find::<ConnectorRow>(id)?.id)?))
}

pub fn begin(op: &Writing, id: ConnectorId, attempt: OAuthAttempt) -> Result<()> {
    let (permit, mut connection) = callers(op, id)?;
    connection.row.error = None;
    connection.account.attempts.insert(0, attempt);
    connection.account.attempts.truncate(ATTEMPTS);
    connection.store(op, &permit)
}

/// Uses up the attempt that a provider's answer is to, which only whoever began it can.
pub fn take_attempt(op: &Writing, id: ConnectorId, state: &str) -> Result<Option<OAuthAttempt>> {
    let (permit, mut connection) = callers(op, id)?;
    let attempts = &mut connection.account.attempts;
    let Some(index) = attempts.iter().position(|one| one.state == state) else { return Ok(None) };
    let attempt = attempts.remove(index);
    connection.store(op, &permit)?;
    Ok(Some(attempt).filter(|attempt| attempt.expires_at > op.now()))
}

/// Keeps the tokens that an attempt has got, or why it got none.
pub fn finish(op: &Writing, id: ConnectorId, outcome: Result<OAuthTokens, String>) -> Result<()> {
    let (permit, Connection { row, mut account }) = callers(op, id)?;
    let row = match outcome {
        Ok(tokens) => {
            account.tokens = Some(tokens);
            log(op, &permit, &row, true)?;
            ConnectionRow { connected_at: Some(op.now()), renewing_until: None, error: None, ..row }
        }
        Err(cause) => {
            ConnectionRow { error: Some(op.work_mask(op.author())?.apply(&cause)), ..row }
        }
    };
    Connection { row, account }.store(op, &permit)
}

/// For when the caller's tokens have just worked.
pub(super) fn clear_error(op: &Writing, id: ConnectorId) -> Result<()> {
    let row = op.tx.first(ConnectionRow::at(op.author(), id))?.filter(|row| row.error.is_some());
    let Some(row) = row else { return Ok(()) };
    let permit = op.authorize(WriteAction::ConnectAccount, WORKSPACE)?;
    Ok(op.with(&permit).put(&ConnectionRow { error: None, ..row })?)
}

pub fn disconnect(op: &Writing, name: String, _: Nothing) -> Result<()> {
    let permit = op.authorize(WriteAction::ConnectAccount, WORKSPACE)?;
    let row = op.tx.first(ConnectionRow::at(op.author(), endpoint::named(op, &name)?.id))?;
    row.map_or(Ok(()), |row| erase(op, &permit, &row))
}

pub(crate) fn erase(op: &Writing, permit: &WritePermit, row: &ConnectionRow) -> Result<()> {
    op.with(permit).delete(row)?;
    row.connected_at.map_or(Ok(()), |_| log(op, permit, row, false))
}

/// The names of the connectors that a person has tokens for.
pub(crate) fn held_by(op: &Reading, person: PrincipalId) -> Result<Vec<String>> {
    let ids = op
        .tx
        .picked(ConnectionRow::of(person), |row| row.connected_at.map(|_| row.connector_id))?;
    ids.into_iter().map(|id| Ok(op.tx.require::<ConnectorRow>(id)?.name)).collect()
}

/// An access token that has expired or been refused, and whose it is.
#[derive(Clone)]
pub struct StaleToken {
    pub connector: ConnectorId,
    pub person: PrincipalId,
    pub access: String,
}

pub enum Renewal {
    /// The caller is to renew these, and nobody else will meanwhile.
    Claimed(OAuthTokens),
    /// Someone else is renewing them.
    Busy,
    /// Someone else has. With no tokens, the person is no longer connected.
    Over(Option<OAuthTokens>),
}

/// What a provider has said to a refresh token.
#[derive(Clone)]
pub enum Renewed {
    Tokens(OAuthTokens),
    Rejected,
    /// It may work another time.
    Failed(String),
}

/// A person's tokens are renewed by Byline for their turn, or in a request of their own.
fn to_renew(op: &Reading, stale: &StaleToken) -> Result<(WritePermit, Connection)> {
    let is_own = op.author() == stale.person;
    let action = if is_own { WriteAction::ConnectAccount } else { WriteAction::TendConnectors };
    Ok((op.authorize(action, WORKSPACE)?, Connection::of(op, stale.person, stale.connector)?))
}

pub fn claim_renewal(op: &Writing, stale: &StaleToken) -> Result<Renewal> {
    let (permit, Connection { row, account }) = to_renew(op, stale)?;
    Ok(match account.tokens {
        Some(tokens) if tokens.access == stale.access => {
            if row.renewing_until > Some(op.now()) {
                return Ok(Renewal::Busy);
            }
            let renewing_until = Some(op.now() + RENEWAL_LEASE);
            op.with(&permit).put(&ConnectionRow { renewing_until, ..row })?;
            Renewal::Claimed(tokens)
        }
        tokens => Renewal::Over(tokens),
    })
}

/// Stores nothing if the person has disconnected, left or connected anew meanwhile.
pub fn end_renewal(op: &Writing, stale: &StaleToken, renewed: Renewed) -> Result<()> {
    let (permit, Connection { mut row, mut account }) = to_renew(op, stale)?;
    if account.tokens.as_ref().is_none_or(|tokens| tokens.access != stale.access) {
        return Ok(());
    }
    row.renewing_until = None;
    match renewed {
        Renewed::Tokens(tokens) => account.tokens = Some(tokens),
        Renewed::Failed(_) => {}
        Renewed::Rejected => {
            (account.tokens, row.connected_at) = (None, None);
            row.error = Some("the service no longer takes your token".into());
            log(op, &permit, &row, false)?;
        }
    }
    Connection { row, account }.store(op, &permit)
}
