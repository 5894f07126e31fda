//! The errors that the proxy and the model gateway answer with.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

/// In the shape that the model providers' libraries read.
pub(super) fn error_response(status: StatusCode, message: &str) -> Response {
    let error = json!({"type": "error", "error": {"type": "byline_error", "message": message}});
    (status, axum::Json(error)).into_response()
}
