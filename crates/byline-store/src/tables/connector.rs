use byline_core::connector::ToolDefinition;
use byline_types::Timestamp;
use byline_types::api::{CallOutcome, ConnectorCredential, ToolChange, ToolPolicy};
use byline_types::id::{ConnectorId, PrincipalId, TurnId};

use crate::sql::{Query, json_fields, query, record, text_fields};
use crate::{Result, Tx};

text_fields!(CallOutcome, ConnectorCredential, ToolChange, ToolPolicy);
json_fields!(ToolDefinition);

record! {
    ConnectorRow in "connectors" {
        written_by [ManageConnectors, RotateKey]
        key { id: ConnectorId }
        name: String,
        origin: String,
        credential: ConnectorCredential,
        /// Its address, and its shared secret or its OAuth client. `None` once their key is lost.
        sealed: Option<Vec<u8>>,
        timeout_seconds: u32,
    }
}

impl ConnectorRow {
    pub fn called(name: &str) -> Query<Self> {
        query!("name = ?", name.to_owned())
    }
}

record! {
    ConnectorToolRow in "connector_tools" {
        written_by [ManageConnectors, TendConnectors]
        key { full_name: String }
        connector_id: ConnectorId,
        /// As its server calls it.
        name: String,
        definition: ToolDefinition,
        /// Of the definition before it was masked.
        digest: String,
        policy: ToolPolicy,
        change: Option<ToolChange>,
        /// For one that has changed: what it was before.
        reviewed: Option<ToolDefinition>,
        /// One that is denied is kept when its server drops it, and so stays denied if it returns.
        is_offered: bool,
    }
}

impl ConnectorToolRow {
    pub fn of(connector: ConnectorId) -> Query<Self> {
        query!("connector_id = ?", connector)
    }
}

impl Tx<'_> {
    /// A tool, unless its server has dropped it.
    pub fn offered_tool(&self, full_name: &str) -> Result<Option<ConnectorToolRow>> {
        Ok(self.get::<ConnectorToolRow>(full_name.to_owned())?.filter(|row| row.is_offered))
    }
}

record! {
    /// A person's account at a connector's service, from their first attempt to connect it.
    ConnectionRow in "connections" {
        written_by [ConnectAccount, TendConnectors, RotateKey; MemberRemoved, ConnectorRemoved]
        key { person_id: PrincipalId, connector_id: ConnectorId }
        /// Its tokens, and the attempts that are under way.
        sealed: Vec<u8>,
        /// `None` while it has no tokens.
        connected_at: Option<Timestamp>,
        /// One node renews the tokens at a time, since a refresh token may be good only once.
        renewing_until: Option<Timestamp>,
        error: Option<String>,
    }
}

impl ConnectionRow {
    pub fn of(person: PrincipalId) -> Query<Self> {
        Query::with("person_id", person)
    }

    pub fn to(connector: ConnectorId) -> Query<Self> {
        query!("connector_id = ?", connector)
    }
}

record! {
    /// A turn's call to a connector's tool. It is stored before the call is made, so that a turn
    /// that is resumed never makes it again.
    OutsideCallRow in "outside_calls" {
        written_by [UseConnector, Record; TurnSettled]
        key { turn_id: TurnId, number: i64 }
        tool: String,
        sent_at: Timestamp,
        outcome: Option<CallOutcome>,
    }
}

impl OutsideCallRow {
    pub fn of(turn: TurnId) -> Query<Self> {
        query!("turn_id = ?", turn)
    }
}
