use byline_types::api::Problem;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The server answered, and said no.
    #[error("{}", .0.detail)]
    Problem(Box<Problem>),
    /// No whole answer came.
    #[error("cannot reach Byline at {url}")]
    Unreachable { url: String, source: Box<dyn std::error::Error + Send + Sync> },
    /// What answered is not Byline, or is a proxy in front of one that is down.
    #[error("{url} answered {status} with something that is not Byline's; check the address")]
    Unexpected { url: String, status: u16 },
    #[error("{0:?} is not an address such as http://127.0.0.1:7420")]
    Address(String),
}

impl Error {
    /// The HTTP status, if there was an answer.
    pub fn status(&self) -> Option<u16> {
        match self {
            Self::Problem(problem) => Some(problem.status),
            Self::Unexpected { status, .. } => Some(*status),
            Self::Unreachable { .. } | Self::Address(_) => None,
        }
    }

    /// Whether the same request might succeed later.
    pub fn is_passing(&self) -> bool {
        matches!(self, Self::Unreachable { .. })
            || matches!(self.status(), Some(408 | 429 | 502..=504))
    }
}
