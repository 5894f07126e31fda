//! What the stream routes answer alike.

use axum::http::HeaderName;

use crate::problem::Failure;

pub(super) const NEXT_OFFSET: HeaderName = HeaderName::from_static("stream-next-offset");

pub(super) fn unmanaged() -> Failure {
    let allow = axum::http::HeaderValue::from_static("GET, HEAD, POST");
    Failure::not_allowed(
        "a stream is made with its thread (POST /threads), and is never closed or deleted",
    )
    .header(axum::http::header::ALLOW, allow)
}
