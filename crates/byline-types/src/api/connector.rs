//! Connectors: remote MCP servers whose tools an admin gives to bots and rules.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::{Nothing, Page, Paging};
use crate::id::{ConnectorId, PrincipalId, ThreadId};
use crate::{Timestamp, string_enum};

/// Where a connector's OAuth provider sends the browser back to, below the workspace.
pub const CONNECTOR_CALLBACK_PATH: &str = "/connectors/{name}/callback";

string_enum! {
    pub open enum ToolPolicy {
        /// A call waits only where its thread or its credential requires that.
        Allow = "allow",
        /// Each call waits for a person.
        Ask = "ask",
        /// No model is shown it, and no call is made.
        Deny = "deny",
    }
}

string_enum! {
    /// Whose account a connector's calls use.
    pub open enum ConnectorCredential {
        None = "none",
        /// One secret, for every asker.
        Shared = "shared",
        /// The asker's own account, which they connect with OAuth.
        Personal = "personal",
    }
}

string_enum! {
    /// What a server has done to a tool since an admin last set its policy.
    pub open enum ToolChange {
        New = "new",
        Changed = "changed",
        /// A member's account was given another definition, which is theirs and so is not shown.
        Differs = "differs",
    }
}

string_enum! {
    /// What came of a tool call.
    pub open enum CallOutcome {
        Done = "done",
        Failed = "failed",
        /// No answer came, so it may or may not have been carried out.
        NoAnswer = "no_answer",
    }
}

answer! {
    pub struct Connector {
        pub id: ConnectorId,
        pub name: String,
        /// The rest of the address is never shown, since many are secrets themselves.
        pub origin: String,
        pub credential: ConnectorCredential,
        /// The OAuth client that an admin has registered for it, if one has.
        pub client_id: Option<String>,
        pub timeout_seconds: u32,
        /// With personal credentials, there are none until an admin has connected.
        pub tools: Vec<ConnectorTool>,
        /// The bots that it has been given to.
        pub bot_ids: Vec<PrincipalId>,
        /// When the caller connected their own account, if it is connected.
        pub connected_at: Option<Timestamp>,
        /// Why the caller's last attempt to connect failed, or why their connection ended.
        pub connection_error: Option<String>,
    }

    pub struct ConnectorTool {
        pub name: String,
        /// `CONNECTOR__TOOL`, as models, calls, rules and guardrails name it.
        pub full_name: String,
        pub policy: ToolPolicy,
        pub description: String,
        /// Null in a list of connectors.
        pub input_schema: Option<Map<String, Value>>,
        /// Of its description and schema.
        pub digest: String,
        pub change: Option<ToolChange>,
        /// For one that has changed: a unified diff. Null in a list of connectors.
        pub diff: Option<String>,
    }

    pub struct ConnectionRedirect {
        /// The provider's page. Open it in a browser that is signed in to Byline as the caller.
        pub url: String,
    }
}

request! {
    #[derive(Default)]
    pub struct NewConnector {
        /// Up to 24 lower-case letters, digits, `-` and single `_`, beginning with a letter.
        pub name: String,
        /// The server's streamable HTTP endpoint.
        pub url: String,
        /// Sent as `Authorization: Bearer SECRET`, or as the value of `header`. Without one, a server
        /// that asks for OAuth gets each person's own credential.
        pub secret: Option<String>,
        pub header: Option<String>,
        /// Use each person's own account, even if the server lists its tools to anyone.
        #[serde(default)]
        pub personal: bool,
        /// For a provider that does not register clients by itself.
        pub client_id: Option<String>,
        pub client_secret: Option<String>,
        /// How long one call may take, up to 300. 60 by default.
        pub timeout_seconds: Option<u32>,
    }

    /// What is left out stays as it is. For another address, add another connector.
    #[derive(Default)]
    pub struct ConnectorChange {
        /// By tool. Setting one, even to what it was, marks its `change` as seen.
        #[serde(default)]
        pub policies: BTreeMap<String, ToolPolicy>,
        /// By tool, its `digest` as you saw it. If one has changed since, the answer is 409.
        #[serde(default)]
        pub digests: BTreeMap<String, String>,
        /// Replaces the shared secret.
        pub secret: Option<String>,
        pub client_secret: Option<String>,
        pub timeout_seconds: Option<u32>,
    }

    #[derive(Default)]
    pub struct NewConnection {
        /// The thread to come back to. By default, the page of connectors.
        pub thread_id: Option<ThreadId>,
    }
}

routes! {
    /// Adds a connector, once its server has answered. No bot has it yet, and each tool is `ask`.
    CREATE_CONNECTOR: Post "/connectors", ((), NewConnector) -> 201 Connector;
    /// Lists the connectors.
    LIST_CONNECTORS: Get "/connectors", ((), Paging) -> 200 Page<Connector>;
    /// Shows a connector, with its tools' schemas and what has changed in them.
    GET_CONNECTOR: Get "/connectors/{name}", (String, Nothing) -> 200 Connector;
    /// Sets its tools' policies, its secret or its time limit.
    CHANGE_CONNECTOR: Patch "/connectors/{name}", (String, ConnectorChange) -> 200 Connector;
    /// Removes a connector from the workspace and its bots, with everyone's tokens for it.
    REMOVE_CONNECTOR: Delete "/connectors/{name}", (String, Nothing) -> 204 ();
    /// Reads its tools from its server again, or answers 409 with why that failed.
    TEST_CONNECTOR: Post "/connectors/{name}/test", (String, Nothing) -> 200 Connector;
    /// Begins connecting the caller's own account.
    CONNECT: Post "/connectors/{name}/connection", (String, NewConnection) -> 200 ConnectionRedirect;
    /// Forgets the caller's tokens.
    DISCONNECT: Delete "/connectors/{name}/connection", (String, Nothing) -> 204 ();
}
