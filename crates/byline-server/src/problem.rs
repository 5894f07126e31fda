//! Turns every failure into an RFC 9457 problem.

use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use byline_types::Invalid;
use byline_types::api::Problem;
use byline_workspace::Error;
use serde_json::{Value, json};

pub(crate) type Answer<T = Response> = Result<T, Failure>;

pub(crate) struct Failure(Box<Parts>);

struct Parts {
    status: StatusCode,
    problem: Problem,
    headers: Vec<(HeaderName, HeaderValue)>,
}

impl Failure {
    pub(crate) fn new(status: StatusCode, code: &str, detail: impl Into<String>) -> Self {
        let problem = Problem {
            title: status.canonical_reason().unwrap_or_default().into(),
            status: status.as_u16(),
            code: code.into(),
            detail: detail.into(),
            more: serde_json::Map::new(),
        };
        Self(Box::new(Parts { status, problem, headers: Vec::new() }))
    }

    pub(crate) fn no_route() -> Self {
        Self::new(
            StatusCode::NOT_FOUND,
            "no_route",
            "there is no such route; see /api/v1/openapi.json",
        )
    }

    pub(crate) fn wrong_method() -> Self {
        Self::not_allowed("this route does not take that method; see /api/v1/openapi.json")
    }

    pub(crate) fn not_allowed(detail: &str) -> Self {
        Self::new(StatusCode::METHOD_NOT_ALLOWED, "method_not_allowed", detail)
    }

    pub(crate) fn header(mut self, name: HeaderName, value: impl Into<HeaderValue>) -> Self {
        self.0.headers.push((name, value.into()));
        self
    }

    fn more(mut self, more: Value) -> Self {
        if let Value::Object(more) = more {
            self.0.problem.more.extend(more.into_iter().filter(|(_, value)| !value.is_null()));
        }
        self
    }

    pub(crate) fn problem(&self) -> &Problem {
        &self.0.problem
    }
}

impl From<Invalid> for Failure {
    fn from(Invalid { code, message }: Invalid) -> Self {
        let too_large = code == Invalid::TOO_LARGE;
        Self::new(
            if too_large { StatusCode::PAYLOAD_TOO_LARGE } else { StatusCode::BAD_REQUEST },
            code,
            message,
        )
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let detail = error.to_string();
        match error {
            Error::Invalid(invalid) => invalid.into(),
            Error::Unauthenticated(_) | Error::Ended(_) => {
                Self::new(StatusCode::UNAUTHORIZED, "unauthenticated", detail)
                    .header(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))
            }
            Error::Refused(refusal) => {
                let tier = refusal.action.tier();
                let detail =
                    tier.map_or(detail.clone(), |tier| format!("{detail} (the {tier} tier)"));
                let more = json!({"action": refusal.action, "policy": refusal.reason.policy, "tier": tier});
                Self::new(StatusCode::FORBIDDEN, "forbidden", detail).more(more)
            }
            Error::Hidden(_) | Error::NotFound => {
                Self::new(StatusCode::NOT_FOUND, "not_found", detail)
            }
            Error::Conflict { code, more, .. } => {
                Self::new(StatusCode::CONFLICT, code, detail).more(more)
            }
            Error::TooFast { wait, .. } => {
                Self::new(StatusCode::TOO_MANY_REQUESTS, "too_fast", detail)
                    .header(RETRY_AFTER, wait.as_secs() + 1)
            }
            Error::TooSlow => Self::new(StatusCode::SERVICE_UNAVAILABLE, "too_slow", detail),
            Error::Store(_) => {
                tracing::error!(error = detail, "the database failed");
                let detail =
                    "the database failed; retry, with the same Idempotency-Key if this was a write";
                Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", detail)
                    .header(RETRY_AFTER, 1)
            }
            Error::Internal(_) => {
                tracing::error!(error = detail, "a request failed");
                Self::new(
                    StatusCode::INTERNAL_SERVER_ERROR,
                    "internal",
                    "Byline failed; its log has the cause",
                )
            }
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let Parts { status, problem, headers } = *self.0;
        let fixed =
            [(CONTENT_TYPE, "application/problem+json"), (CACHE_CONTROL, "private, no-store")];
        let mut response = (status, fixed, json!(problem).to_string()).into_response();
        response.headers_mut().extend(headers);
        response
    }
}
