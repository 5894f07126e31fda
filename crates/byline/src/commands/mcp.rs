//! `byline mcp`: the server's tools, for MCP clients that start a program instead of calling an address.

use anyhow::Result;
use byline_client::Client;
use byline_client::api::{self, ToolInfo};
use byline_server::{Mcp, Toolbox};
use rmcp::ServiceExt;
use serde_json::{Map, Value};

use super::session::Session;

pub const EXAMPLES: &str = "\
Example:
  claude mcp add byline --env BYLINE_TOKEN=\"$(byline bot key scribe)\" -- byline mcp

Give it a bot's key. With your own login, what the client does is done as you.";

struct Remote(Client);

impl Toolbox for Remote {
    async fn list(&self) -> Result<Vec<ToolInfo>, String> {
        Ok(self.0.get(api::LIST_TOOLS, ()).await.map_err(|error| error.to_string())?.items)
    }

    async fn call(&self, name: &str, arguments: Map<String, Value>) -> Result<Value, String> {
        self.0
            .call(api::CALL_TOOL, name.to_owned(), &arguments)
            .await
            .map_err(|error| error.to_string())
    }
}

pub async fn run(session: Session) -> Result<()> {
    // A wrong address or key is named at once, and not at the first tool call.
    session.client.get(api::ME, ()).await?;
    Mcp(Remote(session.client)).serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}
