//! Why a connector's server gave no result. No message has its address, which may be a secret.

use std::error::Error;

use rmcp::ServiceError;
use rmcp::service::ClientInitializeError;
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;

use crate::http;

/// How much of a server's own words a message repeats.
const QUOTED_BYTES: usize = 300;

/// Each text finishes "its server…".
#[derive(Clone, Debug)]
pub(crate) enum Fault {
    /// It does not take the credential, or wants one. With its `WWW-Authenticate`.
    Unauthorized(Option<String>),
    /// The request was not carried out.
    Refused(String),
    /// Nor was this one, for want of a connection.
    Unreachable(String),
    /// The request may have been.
    Unanswered(String),
    /// The person has no tokens for it.
    NoAccount,
}

impl Fault {
    pub(crate) fn in_words(&self, connector: &str) -> String {
        match self {
            Self::Unauthorized(_) => format!("the server of {connector} refused the credential"),
            Self::Refused(cause) | Self::Unreachable(cause) | Self::Unanswered(cause) => {
                format!("the server of {connector} {cause}")
            }
            Self::NoAccount => format!(
                "you have not connected your account; run `byline connector connect {connector}`"
            ),
        }
    }

    pub(super) fn too_slow(limit: std::time::Duration) -> Self {
        Self::Unanswered(format!("did not answer within {} s", limit.as_secs()))
    }

    fn of_status(status: u16, body: &str) -> Self {
        let said = quoted(http::gist(body));
        let cause =
            format!("answered HTTP {status}{}{said}", if said.is_empty() { "" } else { ": " });
        match status {
            401 => Self::Unauthorized(None),
            300..400 => {
                Self::Refused("redirects, which is not followed; give its final address".into())
            }
            404 | 405 => Self::Refused(format!(
                "answered HTTP {status}; is this the address of its streamable HTTP endpoint?"
            )),
            400..500 => Self::Refused(cause),
            _ => Self::Unanswered(cause),
        }
    }
}

/// It is cut between words, since half of a token would not be masked.
pub(super) fn quoted(text: &str) -> String {
    let mut start = &text[..text.floor_char_boundary(QUOTED_BYTES)];
    if start.len() < text.len() {
        start = start.trim_end_matches(|c: char| !c.is_whitespace());
    }
    start.replace(char::is_control, " ").trim().into()
}

/// The innermost cause, which is the one that has no address in it.
pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    quoted(&causes.last().unwrap_or(error).to_string())
}

impl From<DynamicTransportError> for Fault {
    fn from(error: DynamicTransportError) -> Self {
        use StreamableHttpError::*;
        let error = match error.error.downcast::<StreamableHttpError<reqwest::Error>>() {
            Ok(error) => *error,
            Err(other) => return Self::Unanswered(format!("failed: {}", root_cause(&*other))),
        };
        match error {
            AuthRequired(asked) => Self::Unauthorized(Some(asked.www_authenticate_header)),
            InsufficientScope(_) => Self::Refused("does not allow this to that credential".into()),
            SessionExpired => Self::Refused("has ended the session".into()),
            HttpStatus(failed) => Self::of_status(failed.status, ""),
            Client(error) if error.is_connect() => {
                Self::Unreachable(format!("could not be reached: {}", http::cause(error)))
            }
            Client(error) => Self::Unanswered(format!("broke off: {}", http::cause(error))),
            ResponseBodyTooLarge { max_size } => {
                Self::Unanswered(format!("answered with more than {} MiB", max_size >> 20))
            }
            // The library gives other statuses only as text: "HTTP 404 Not Found: BODY".
            UnexpectedServerResponse(text)
                if let Some(Ok(status)) = text.get(5..8).map(str::parse) =>
            {
                Self::of_status(status, text.split_once(": ").unwrap_or_default().1)
            }
            other => Self::Unanswered(format!("did not answer in MCP: {}", root_cause(&other))),
        }
    }
}

impl From<ServiceError> for Fault {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) => {
                Self::Refused(format!("said: {}", quoted(&error.message)))
            }
            ServiceError::TransportSend(error) => error.into(),
            // The library ends a stream whose event is too large in the same way.
            ServiceError::TransportClosed => {
                Self::Unanswered("broke off, or sent more than 4 MiB".into())
            }
            other => Self::Unanswered(format!("did not answer in MCP: {}", root_cause(&other))),
        }
    }
}

impl From<ClientInitializeError> for Fault {
    fn from(error: ClientInitializeError) -> Self {
        match error {
            ClientInitializeError::TransportError { error, .. } => error.into(),
            ClientInitializeError::JsonRpcError(error) => ServiceError::McpError(error).into(),
            other => Self::Refused(format!("did not answer in MCP: {}", root_cause(&other))),
        }
    }
}
