//! What a step asks of another server, between two transactions.

use std::time::Duration;

use byline_access::{OutsideTool, Question, Resource, WriteAction, WritePermit};
use byline_core::rule::{Below, Method};
use byline_store::tables::{ConnectorRow, ConnectorToolRow};
use byline_types::api::ConnectorCredential;
use byline_types::invalid::Quoted;
use serde_json::{Map, Value};
use url::Url;

use crate::agents::connectors::endpoint::{self, ConnectorEndpoint};
use crate::kernel::http_target::{HttpTarget, web_address};
use crate::kernel::{Error, Reading, Result};

/// How long a request may take. If nothing is heard of it by twice this, it is sent again.
pub const REQUEST_TIME: Duration = Duration::from_secs(8);

#[derive(Clone)]
pub enum Request {
    Http(HttpRequest),
    Tool(Box<ToolRequest>),
}

#[derive(Clone)]
pub struct HttpRequest {
    pub target: HttpTarget,
    pub method: Method,
    pub url: String,
    pub body: Option<Value>,
    /// The same for every attempt at one step.
    pub idempotency_key: String,
}

#[derive(Clone)]
pub struct ToolRequest {
    pub endpoint: ConnectorEndpoint,
    pub full_name: String,
    /// As its server calls it.
    pub name: String,
    pub arguments: Map<String, Value>,
}

#[derive(Clone)]
pub struct Answer {
    /// The step's output, if `json` turns out to be no JSON.
    pub output: Value,
    /// The field of the output that `json` is for.
    pub field: &'static str,
    /// It takes many times its size once it is parsed, so that waits until there is room.
    pub json: String,
}

/// How a request ended.
#[derive(Clone)]
pub enum Response {
    Answered(Answer),
    Transient(String, Option<Duration>),
    Refused(String),
}

impl Request {
    /// After this long with no word of it, whoever was sending it is taken to be gone.
    pub(super) fn patience(&self) -> Duration {
        match self {
            Self::Http(_) => 2 * REQUEST_TIME,
            Self::Tool(call) => call.patience(),
        }
    }
}

impl ToolRequest {
    pub(super) fn patience(&self) -> Duration {
        self.endpoint.timeout + REQUEST_TIME
    }
}

/// The destination's address, with a step's path below it and its query after the address's own.
pub(super) fn address(target: &HttpTarget, Below { path, query }: &Below) -> Result<String> {
    let mut url: Url = web_address("url", &target.url)?;
    if !path.is_empty() {
        let base = format!("{}/", url.path().trim_end_matches('/'));
        url.set_path(&format!("{base}{path}"));
        if !url.path().starts_with(&base) {
            return Err(Error::invalid("path: it would climb out of the destination"));
        }
    }
    if !query.is_empty() {
        let own = url.query().filter(|own| !own.is_empty());
        let both = own.map_or(query.clone(), |own| format!("{own}&{query}"));
        url.set_query(Some(&both));
    }
    Ok(url.into())
}

/// `op` is the rule. Its own step waits for no approval, since an admin installed its text.
pub(super) fn authorize_tool(
    op: &Reading,
    full_name: &str,
    arguments: Map<String, Value>,
) -> Result<(WritePermit, ToolRequest)> {
    let tool = op.tx.offered_tool(full_name)?;
    let unknown =
        || Error::invalid(format!("no connector here has a tool called {}", Quoted(full_name)));
    let ConnectorToolRow { connector_id, name, policy, .. } = tool.ok_or_else(unknown)?;
    let connector: ConnectorRow = op.tx.require(connector_id)?;
    let personal = connector.credential == ConnectorCredential::Personal;
    let permit = op.ask(Question {
        outside_tool: Some(OutsideTool { full_name, policy, personal }),
        ..Question::new(WriteAction::UseConnector, &Resource::Workspace)
    })?;
    let endpoint = endpoint::for_principal(op, &connector)?;
    Ok((permit, ToolRequest { endpoint, full_name: full_name.into(), name, arguments }))
}
