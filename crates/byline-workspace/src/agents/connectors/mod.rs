//! Connectors: remote MCP servers, whose tools an admin gives to bots and rules.

pub mod accounts;
pub mod catalog;
pub mod endpoint;
pub(crate) mod requested;

use std::collections::BTreeMap;
use std::time::Duration;

use byline_access::{Cascade, ReadAction, WriteAction, WritePermit};
use byline_core::connector;
use byline_store::Query;
use byline_store::tables::{BotRow, ConnectionRow, ConnectorRow, ConnectorToolRow};
use byline_types::Invalid;
use byline_types::api::{
    Connector, ConnectorChange, ConnectorCredential, NewConnector, Nothing, Page, Paging,
    ToolPolicy,
};
use byline_types::entry::Fact;
use byline_types::id::ConnectorId;
use byline_types::invalid::Quoted;

use self::catalog::Listing;
use self::endpoint::ConnectorEndpoint;
use crate::kernel::connector_secrets::{ConnectorTarget, OAuthClient};
use crate::kernel::facts::WORKSPACE;
use crate::kernel::http_target::{HttpTarget, web_address};
use crate::kernel::masking::SHORTEST_SECRET;
use crate::kernel::token::fresh_id;
use crate::kernel::{Error, Reading, Result, Writing, waiting};
use crate::people::grants;

const MOST: usize = 100;
const USUAL_SECONDS: u32 = 60;
const MOST_SECONDS: u32 = 300;

/// Checks a connector that is yet to be added, so that its server can be tried first.
pub fn to_create(op: &Reading, new: NewConnector) -> Result<ConnectorEndpoint> {
    op.authorize(WriteAction::ManageConnectors, WORKSPACE)?;
    let (name, url) = (connector::name(&new.name)?, web_address("url", &new.url)?);
    let http = HttpTarget::checked(url, new.secret, new.header.filter(|name| !name.is_empty()))?;
    check_secret(http.secret.as_deref())?;
    let (id, secret) =
        (given("clientId", new.client_id)?, given("clientSecret", new.client_secret)?);
    let is_personal = new.personal || id.is_some();
    for (is_wrong, message) in [
        (is_personal && http.secret.is_some(), "give a shared secret or use OAuth, and not both"),
        (
            http.header.is_some() && http.secret.is_none(),
            "header says where a secret goes; give one",
        ),
        (secret.is_some() && id.is_none(), "clientSecret needs its clientId"),
    ] {
        if is_wrong {
            return Err(Error::invalid(message));
        }
    }
    Ok(ConnectorEndpoint {
        id: fresh_id(),
        target: ConnectorTarget {
            http,
            issuer: None,
            client: id.map(|id| OAuthClient { id, secret }),
        },
        timeout: Duration::from_secs(timeout(new.timeout_seconds.unwrap_or(USUAL_SECONDS))?.into()),
        person: is_personal.then(|| op.author()),
        tokens: None,
        redirect_url: endpoint::redirect_url(op, &name),
        name,
    })
}

fn given(field: &str, text: Option<String>) -> Result<Option<String>> {
    let text = text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
    match text.as_ref().is_some_and(|text| text.len() > 4096 || text.contains(char::is_control)) {
        true => Err(Error::invalid(format!("{field} must be one line, of up to 4096 bytes"))),
        false => Ok(text),
    }
}

fn check_secret(secret: Option<&str>) -> Result<()> {
    match secret.is_some_and(|secret| secret.len() < SHORTEST_SECRET) {
        true => Err(Error::invalid(format!("secret must have {SHORTEST_SECRET} bytes or more"))),
        false => Ok(()),
    }
}

fn timeout(seconds: u32) -> Result<u32> {
    let wrong = || Error::invalid(format!("timeoutSeconds must be from 1 to {MOST_SECONDS}"));
    (1..=MOST_SECONDS).contains(&seconds).then_some(seconds).ok_or_else(wrong)
}

/// Adds one whose server has answered: with its tools, or by naming an OAuth provider.
pub fn create(op: &Writing, new: ConnectorEndpoint, listing: &Listing) -> Result<Connector> {
    let permit = op.authorize(WriteAction::ManageConnectors, WORKSPACE)?;
    let ConnectorEndpoint { id, name, target, timeout, .. } = new;
    if op.tx.first(ConnectorRow::called(&name))?.is_some() {
        return Err(Error::stale(&format!("the connector {name}"), 0, 1));
    }
    if op.tx.count(Query::<ConnectorRow>::every())? >= MOST as i64 {
        return Err(Invalid::too_large(format!("a workspace may have {MOST} connectors")).into());
    }
    grants::suspend_senders(op, &permit, |rule| rule.allow.connectors.contains(&name))?;
    let row = ConnectorRow {
        id,
        name,
        origin: web_address("url", &target.http.url)?.origin().ascii_serialization(),
        credential: match (&target.issuer, &target.http.secret) {
            (Some(_), _) => ConnectorCredential::Personal,
            (None, Some(_)) => ConnectorCredential::Shared,
            (None, None) => ConnectorCredential::None,
        },
        sealed: None,
        timeout_seconds: timeout.as_secs() as u32,
    };
    let row = save(op, &permit, row, &target, BTreeMap::new())?;
    catalog::replace(op, &permit, &row, listing)?;
    show(op, row, true)
}

fn save(
    op: &Writing,
    permit: &WritePermit,
    row: ConnectorRow,
    target: &ConnectorTarget,
    policies: BTreeMap<String, ToolPolicy>,
) -> Result<ConnectorRow> {
    let sealed = Some(op.seal(row.id, &serde_json::to_string(target)?)?);
    let row = ConnectorRow { sealed, ..row };
    op.with(permit).put(&row)?;
    let (name, origin) = (row.name.clone(), row.origin.clone());
    op.log(permit, row.id, Fact::ConnectorSaved { name, origin, policies })?;
    Ok(row)
}

pub fn change(op: &Writing, name: String, change: ConnectorChange) -> Result<Connector> {
    let permit = op.authorize(WriteAction::ManageConnectors, WORKSPACE)?;
    let mut row = endpoint::named(op, &name)?;
    let mut target = endpoint::target(op, &row)?;
    if change.secret.is_some() {
        if row.credential == ConnectorCredential::Personal {
            return Err(Error::invalid("it uses each person's own account, and takes no secret"));
        }
        let HttpTarget { url, header, .. } = target.http;
        target.http = HttpTarget::checked(web_address("url", &url)?, change.secret, header)?;
        check_secret(target.http.secret.as_deref().or(Some("")))?;
        row.credential = ConnectorCredential::Shared;
    }
    if change.client_secret.is_some() {
        let none = || Error::invalid("it was added with no clientId, so it has no clientSecret");
        target.client.as_mut().ok_or_else(none)?.secret =
            given("clientSecret", change.client_secret)?;
    }
    row.timeout_seconds = timeout(change.timeout_seconds.unwrap_or(row.timeout_seconds))?;
    catalog::set_policies(op, &permit, &row, &change.policies, &change.digests)?;
    show(op, save(op, &permit, row, &target, change.policies)?, true)
}

/// The connector that the caller asks to test.
pub fn to_test(op: &Reading, name: &str) -> Result<ConnectorEndpoint> {
    op.authorize(WriteAction::ManageConnectors, WORKSPACE)?;
    endpoint::for_principal(op, &endpoint::named(op, name)?)
}

/// Whether the caller, who has just connected, is to fetch the tools that nobody has yet.
pub fn awaits_listing(op: &Reading, id: ConnectorId) -> Result<bool> {
    Ok(op.may(WriteAction::ManageConnectors, WORKSPACE)?
        && op.tx.first(ConnectorToolRow::of(id))?.is_none())
}

/// Keeps the tools that an admin has fetched.
pub fn note_test(op: &Writing, id: ConnectorId, listing: &Listing) -> Result<Connector> {
    let permit = op.authorize(WriteAction::ManageConnectors, WORKSPACE)?;
    let row = op.find(id)?;
    accounts::clear_error(op, id)?;
    catalog::replace(op, &permit, &row, listing)?;
    show(op, row, true)
}

pub fn remove(op: &Writing, name: String, _: Nothing) -> Result<()> {
    let permit = op.authorize(WriteAction::ManageConnectors, WORKSPACE)?;
    let (row, losing) = (endpoint::named(op, &name)?, permit.cascade(Cascade::ConnectorRemoved)?);
    op.with(&permit).delete(&row)?;
    op.with(&permit).delete_all(ConnectorToolRow::of(row.id))?;
    op.with(&losing).delete_all(ConnectionRow::to(row.id))?;
    let lose = |bot: &mut BotRow| bot.connectors.extract_if(.., |one| *one == row.name).count() > 0;
    op.with(&losing).put_all(&op.tx.changed(BotRow::with_connectors(), lose)?)?;
    waiting::end_always_resting_on(op, &permit, row.id)?;
    op.log(&permit, row.id, Fact::ConnectorRemoved { name: row.name }).map(drop)
}

/// The connectors that a bot is to have in place of `old`. Only an admin adds any.
pub(crate) fn for_bot(op: &Reading, old: &[String], asked: &[String]) -> Result<Vec<String>> {
    let mut names: Vec<_> = asked.iter().map(|name| name.trim().to_ascii_lowercase()).collect();
    names.sort();
    names.dedup();
    for name in names.iter().filter(|name| !old.contains(name)) {
        op.authorize(WriteAction::ManageConnectors, WORKSPACE)?;
        if op.tx.first(ConnectorRow::called(name))?.is_none() {
            let name = Quoted(name);
            return Err(Error::invalid(format!(
                "there is no connector {name}; add it with `byline connector add`"
            )));
        }
    }
    Ok(names)
}

pub fn list(op: &Reading, (): (), paging: Paging) -> Result<Page<Connector>> {
    op.authorize(ReadAction::ListConnectors, WORKSPACE)?;
    op.page(Query::every(), &paging, |row| show(op, row, false).map(Some))
}

pub fn get(op: &Reading, name: String, _: Nothing) -> Result<Connector> {
    op.authorize(ReadAction::ListConnectors, WORKSPACE)?;
    show(op, endpoint::named(op, &name)?, true)
}

fn show(op: &Reading, row: ConnectorRow, in_full: bool) -> Result<Connector> {
    let tools = catalog::offered(op, row.id)?.into_iter();
    let has_it = |bot: BotRow| bot.connectors.contains(&row.name).then_some(bot.id);
    let own = op.tx.first(ConnectionRow::at(op.author(), row.id))?;
    Ok(Connector {
        tools: tools.map(|tool| catalog::show(tool, in_full)).collect(),
        bot_ids: op.tx.picked(BotRow::with_connectors(), has_it)?,
        connected_at: own.as_ref().and_then(|own| own.connected_at),
        connection_error: own.and_then(|own| own.error),
        client_id: endpoint::target(op, &row).ok().and_then(|target| Some(target.client?.id)),
        id: row.id,
        name: row.name,
        origin: row.origin,
        credential: row.credential,
        timeout_seconds: row.timeout_seconds,
    })
}
