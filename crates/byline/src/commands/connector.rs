//! `byline connector`.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use byline_client::api::{
    self, Connector, ConnectorChange, ConnectorCredential, NewConnector, ToolPolicy,
};
use byline_types::Invalid;
use byline_types::time::MINUTE;
use serde_json::json;

use super::session::{Session, everything};
use super::transcript::quote;
use crate::exit::{self, Exit};
use crate::input::read_hidden;

pub const EXAMPLES: &str = "\
Examples:
  byline connector add tracker https://tracker.example.com/mcp
  byline connector connect tracker
  byline connector tools tracker --allow search_issues,get_issue --deny delete_project
  byline bot set helper --connectors tracker";

/// How long `connect` waits for the browser.
const PATIENCE: Duration = MINUTE.saturating_mul(15);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a remote MCP server. With no --secret, one that asks for OAuth uses each person's account
    Add {
        name: String,
        url: String,
        /// Take a shared secret from a prompt or standard input, to send as a bearer token
        #[arg(long, conflicts_with_all = ["personal", "client_id"])]
        secret: bool,
        /// Send the secret in this header instead
        #[arg(long, requires = "secret")]
        header: Option<String>,
        /// Use each person's account, even if the server lists its tools to anyone
        #[arg(long)]
        personal: bool,
        /// The OAuth client that you have registered, for a provider that registers none by itself
        #[arg(long, value_name = "ID")]
        client_id: Option<String>,
        /// Take that client's secret from a prompt or standard input
        #[arg(long, requires = "client_id")]
        client_secret: bool,
        /// How long one call may take [default: 60]
        #[arg(long, value_name = "SECONDS")]
        timeout: Option<u32>,
    },
    /// List the connectors
    List,
    /// Show a connector's tools and what has changed in them, or set their policies
    Tools {
        name: String,
        /// Their calls wait only where the thread or the credential requires it
        #[arg(long, value_name = "TOOL", value_delimiter = ',')]
        allow: Vec<String>,
        /// A bot's calls wait for whoever asked
        #[arg(long, value_name = "TOOL", value_delimiter = ',')]
        ask: Vec<String>,
        /// No bot or rule has them
        #[arg(long, value_name = "TOOL", value_delimiter = ',')]
        deny: Vec<String>,
    },
    /// Reach its server, and read its tools again
    Test { name: String },
    /// Connect your own account, in a browser
    Connect {
        name: String,
        /// Print the address, and do not wait
        #[arg(long)]
        detach: bool,
    },
    /// Forget your tokens for a connector
    Disconnect { name: String },
    /// Change a connector's secret or time limit
    Set {
        name: String,
        /// Take a new shared secret from a prompt or standard input
        #[arg(long, conflicts_with = "client_secret")]
        secret: bool,
        /// The same for its OAuth client's secret
        #[arg(long)]
        client_secret: bool,
        #[arg(long, value_name = "SECONDS")]
        timeout: Option<u32>,
    },
    /// Remove a connector from the workspace and its bots
    Remove { name: String },
}

fn hidden(is_asked: bool, what: &str) -> Result<Option<String>> {
    is_asked.then(|| read_hidden(what)).transpose()
}

pub async fn run(command: Command, session: &Session) -> Result<()> {
    let mut outcome = carry_out(command, session).await;
    if let Err(error) = &mut outcome
        && let Some(byline_client::Error::Problem(problem)) = error.downcast_mut()
        && problem.code == "not_found"
    {
        problem.detail = "no connector has that name; `byline connector list` shows them".into();
    }
    outcome
}

async fn carry_out(command: Command, session: &Session) -> Result<()> {
    let Session { client, output, .. } = session;
    match command {
        Command::Add { name, url, secret, header, personal, client_id, client_secret, timeout } => {
            let (secret, client_secret) =
                (hidden(secret, "Secret")?, hidden(client_secret, "Client secret")?);
            let new = NewConnector {
                name,
                url,
                secret,
                header,
                personal,
                client_id,
                client_secret,
                timeout_seconds: timeout,
            };
            let added = client.call(api::CREATE_CONNECTOR, (), &new).await?;
            let name = &added.name;
            if added.credential == ConnectorCredential::Personal {
                output.note(format!(
                    "It uses each person's own account. Connect yours, which lists its tools: \
                     `byline connector connect {name}`."
                ));
            }
            output.note(format!("Give it to a bot with `byline bot set BOT --connectors {name}`."));
            output.show(&added, format!("Added {name}, with {}.", count(&added)))
        }
        Command::List => list(session).await,
        Command::Tools { name, allow, ask, deny } => {
            let mut policies = BTreeMap::new();
            for (tools, policy) in
                [(allow, ToolPolicy::Allow), (ask, ToolPolicy::Ask), (deny, ToolPolicy::Deny)]
            {
                for tool in tools.iter().map(|tool| tool.trim()) {
                    if policies.insert(tool.to_owned(), policy).is_some_and(|other| other != policy)
                    {
                        return Err(Invalid::input(format!("{tool} is given two policies")).into());
                    }
                }
            }
            let change = ConnectorChange { policies, ..ConnectorChange::default() };
            let connector = match change.policies.is_empty() {
                true => client.get(api::GET_CONNECTOR, name).await?,
                false => client.call(api::CHANGE_CONNECTOR, name, &change).await?,
            };
            print_tools(session, &connector)
        }
        Command::Test { name } => {
            let connector = client.get(api::TEST_CONNECTOR, name).await?;
            output.note(format!("{} answered, with {}.", connector.name, count(&connector)));
            if output.json {
                output.line(json!(connector))
            } else {
                print_tools(session, &connector)
            }
        }
        Command::Connect { name, detach } => connect(session, name, detach).await,
        Command::Disconnect { name } => {
            client.get(api::DISCONNECT, name).await?;
            output.done("Byline has forgotten your tokens.")
        }
        Command::Set { name, secret, client_secret, timeout } => {
            let change = ConnectorChange {
                secret: hidden(secret, "Secret")?,
                client_secret: hidden(client_secret, "Client secret")?,
                timeout_seconds: timeout,
                ..ConnectorChange::default()
            };
            let connector = client.call(api::CHANGE_CONNECTOR, name, &change).await?;
            output.show(&connector, format!("Changed {}.", connector.name))
        }
        Command::Remove { name } => {
            client.get(api::REMOVE_CONNECTOR, name).await?;
            output.done("Removed the connector.")
        }
    }
}

fn count(connector: &Connector) -> String {
    match connector.tools.len() {
        1 => "1 tool".into(),
        count => format!("{count} tools"),
    }
}

async fn list(session: &Session) -> Result<()> {
    let connectors = session.client.all(api::LIST_CONNECTORS, (), &everything()).await?;
    let mut rows = Vec::new();
    for connector in &connectors {
        let mut row = json!(connector);
        if !session.output.json {
            let changed = connector.tools.iter().filter(|tool| tool.change.is_some()).count();
            let is_personal = connector.credential == ConnectorCredential::Personal;
            row["tools"] = connector.tools.len().into();
            row["toReview"] = json!((changed > 0).then_some(changed));
            row["bots"] = session.names(&connector.bot_ids).await?.into();
            row["connected"] = json!(is_personal.then_some(connector.connected_at.is_some()));
        }
        rows.push(row);
    }
    let fields = ["name", "origin", "credential", "connected", "tools", "toReview", "bots"];
    session.output.table(
        &rows,
        &fields,
        "There are no connectors. Add one with `byline connector add`.",
    )
}

fn print_tools(Session { output, .. }: &Session, connector: &Connector) -> Result<()> {
    let none = match connector.credential {
        ConnectorCredential::Personal => "It has no tools until an admin has connected.",
        _ => "It has no tools.",
    };
    output.table(&connector.tools, &["name", "policy", "change", "description"], none)?;
    for tool in connector.tools.iter().filter(|_| !output.json) {
        if let Some(diff) = &tool.diff {
            output
                .show(tool, format!("\n{} has changed:\n{}", tool.name, quote(diff).trim_end()))?;
        }
    }
    Ok(())
}

/// The provider's answer counts only in a browser that is signed in, so the page begins the attempt.
async fn connect(
    Session { client, output, .. }: &Session,
    name: String,
    detach: bool,
) -> Result<()> {
    let before = client.get(api::GET_CONNECTOR, name).await?;
    let name = &before.name;
    if before.credential != ConnectorCredential::Personal {
        let message = format!("{name} uses nobody's own account, so there is nothing to connect");
        return Err(Invalid::input(message).into());
    }
    let url =
        format!("{}/w/{}/settings/connectors?connector={name}", client.url(), client.workspace());
    if detach {
        return output.show(&json!({"url": url}), &url);
    }
    eprintln!("Open this address, and choose Connect:\n  {url}");
    let mut old_error = before.connection_error.clone();
    for _ in 0..PATIENCE.as_secs() {
        tokio::time::sleep(Duration::from_secs(1)).await;
        let now = client.get(api::GET_CONNECTOR, name.clone()).await?;
        // Beginning an attempt clears the last one's error.
        old_error = old_error.filter(|_| now.connection_error.is_some());
        match &now.connection_error {
            Some(cause) if now.connection_error != old_error => {
                return Err(Exit(exit::FAILED, crate::output::printable(cause)).into());
            }
            None if now.connected_at > before.connected_at => {
                return output.show(&now, format!("Connected your {name} account."));
            }
            _ => {}
        }
    }
    Err(Exit(exit::FAILED, "nothing was connected within 15 minutes".into()).into())
}
