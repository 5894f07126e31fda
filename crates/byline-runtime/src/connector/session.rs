//! One MCP session with a connector's server. It serves one call, so none is shared between people.

use std::time::Duration;

use byline_core::connector::ToolDefinition;
use byline_workspace::agents::connectors::catalog::{Listing, MOST_TOOLS};
use byline_workspace::agents::connectors::endpoint::ConnectorEndpoint;
use byline_workspace::agents::tools::Arguments;
use reqwest::header::{AUTHORIZATION, HeaderName, HeaderValue};
use rmcp::RoleClient;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ClientCapabilities, ClientConfig,
    ContentBlock, Implementation, PaginatedRequestParams, ProtocolVersion, ResourceContents,
};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;

use super::fault::Fault;
use crate::http;

const MESSAGE_BYTES: usize = 4 * 1024 * 1024;
/// How long a server may take to greet, and to list its tools.
const OPENING: Duration = Duration::from_secs(15);

/// The library does not hang up on every request that is given up on, so a silent one ends this soon after.
const LINGERING: Duration = Duration::from_secs(1);

pub(crate) struct Session {
    service: RunningService<RoleClient, ClientConfig>,
    timeout: Duration,
    pub listing: Listing,
    /// The secret or the access token that it sends.
    pub credential: Option<String>,
}

pub(crate) struct ToolAnswer {
    pub text: String,
    /// Its structured result.
    pub data: Option<serde_json::Value>,
    /// The tool says that it failed.
    pub is_error: bool,
}

impl Session {
    pub(super) async fn open(
        endpoint: &ConnectorEndpoint,
        credential: Option<String>,
    ) -> Result<Self, Fault> {
        let opening = async {
            let greet = |mode| greet(endpoint, credential.as_deref(), mode);
            let service = match greet(ClientLifecycleMode::Initialize).await {
                // A server that speaks only the newest version has no `initialize`.
                Err(first @ Fault::Refused(_)) => {
                    let preferred_versions = vec![ProtocolVersion::LATEST];
                    greet(ClientLifecycleMode::Discover { preferred_versions })
                        .await
                        .or(Err(first))?
                }
                greeted => greeted?,
            };
            let listing = Listing::new(&endpoint.name, list(&service).await?);
            Ok::<_, Fault>((service, listing.map_err(Fault::Refused)?))
        };
        let (limit, timeout) = (OPENING.min(endpoint.timeout), endpoint.timeout);
        let opened = tokio::time::timeout(limit, opening).await;
        let (service, listing) = opened.map_err(|_| Fault::too_slow(limit))??;
        Ok(Self { service, timeout, listing, credential })
    }

    /// Sends the call once, whatever comes of it.
    pub(crate) async fn call(
        &self,
        tool: String,
        arguments: Arguments,
    ) -> Result<ToolAnswer, Fault> {
        let call = CallToolRequestParams::new(tool).with_arguments(arguments);
        let answer = tokio::time::timeout(self.timeout, self.service.call_tool_once(call)).await;
        match answer.map_err(|_| Fault::too_slow(self.timeout))?? {
            CallToolResponse::Complete(result) => Ok(ToolAnswer {
                data: result.structured_content.clone(),
                is_error: result.is_error == Some(true),
                text: text(result),
            }),
            CallToolResponse::InputRequired(_) => {
                Err(Fault::Refused("asks for more input, which Byline cannot give".into()))
            }
            _ => Err(Fault::Unanswered("put its answer off".into())),
        }
    }
}

async fn greet(
    endpoint: &ConnectorEndpoint,
    credential: Option<&str>,
    mode: ClientLifecycleMode,
) -> Result<RunningService<RoleClient, ClientConfig>, Fault> {
    let unusable =
        |cause: &dyn std::fmt::Display| Fault::Refused(format!("cannot be called: {cause}"));
    let target = &endpoint.target.http;
    let mut config = StreamableHttpClientTransportConfig::with_uri(target.url.as_str())
        .max_json_response_size(MESSAGE_BYTES)
        .max_sse_event_size(MESSAGE_BYTES)
        // That would send a call a second time.
        .reinit_on_expired_session(false);
    if let Some(credential) = credential {
        let (name, value) = match &target.header {
            Some(name) => (HeaderName::try_from(name), HeaderValue::try_from(credential)),
            None => (Ok(AUTHORIZATION), HeaderValue::try_from(format!("Bearer {credential}"))),
        };
        let value = value.map_err(|error| unusable(&error))?;
        config.custom_headers.insert(name.map_err(|error| unusable(&error))?, value);
    }
    let client =
        http::impatient_client(endpoint.timeout + LINGERING).map_err(|error| unusable(&error))?;
    let byline = Implementation::new("byline", env!("CARGO_PKG_VERSION"));
    let about = ClientConfig::new(ClientCapabilities::default(), byline);
    let transport = StreamableHttpClientTransport::with_client(client, config);
    Ok(about.serve_with_lifecycle(transport, mode).await?)
}

async fn list(
    service: &RunningService<RoleClient, ClientConfig>,
) -> Result<Vec<(String, ToolDefinition)>, Fault> {
    const MOST_PAGES: usize = 50;
    let (mut tools, mut cursor) = (Vec::new(), None);
    for _ in 0..MOST_PAGES {
        let page =
            service.list_tools(Some(PaginatedRequestParams::default().with_cursor(cursor))).await?;
        tools.extend(page.tools.into_iter().map(|tool| {
            let description = tool.description.unwrap_or_default().into();
            let input_schema = std::sync::Arc::unwrap_or_clone(tool.input_schema);
            (tool.name.into(), ToolDefinition { description, input_schema })
        }));
        cursor = page.next_cursor.filter(|cursor| !cursor.is_empty());
        if cursor.is_none() || tools.len() > MOST_TOOLS {
            return Ok(tools);
        }
    }
    Err(Fault::Refused(format!("lists its tools in more than {MOST_PAGES} pages")))
}

fn text(result: CallToolResult) -> String {
    let block = |block: ContentBlock| match block {
        ContentBlock::Text(text) => text.text,
        ContentBlock::ResourceLink(link) => format!("{}: {}", link.name, link.uri),
        ContentBlock::Resource(embedded) => match embedded.resource {
            ResourceContents::TextResourceContents { text, .. } => text,
            _ => "[a file, which is left out]".into(),
        },
        _ => "[an image or a sound, which is left out]".into(),
    };
    let mut parts: Vec<_> = result.content.into_iter().map(block).collect();
    // A server should repeat its structured result as text, and some give only a caption.
    let is_repeated = |data: &serde_json::Value| {
        let is_it = |part: &String| {
            serde_json::from_str::<serde_json::Value>(part).is_ok_and(|it| it == *data)
        };
        parts.iter().any(is_it)
            || parts.iter().any(|part| *data == serde_json::json!({"result": part}))
    };
    let structured = result.structured_content.filter(|data| !is_repeated(data));
    parts.extend(structured.map(|data| data.to_string()));
    parts.join("\n")
}
