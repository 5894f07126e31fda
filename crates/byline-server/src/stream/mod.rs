//! Threads and the workspace's log as Durable Streams, in JSON mode.

mod append;
mod protocol;
mod read;
mod sse;

use axum::http::Method;
use byline_types::api::Payloads;
use byline_types::entry::Entry;
use serde_json::json;

use self::protocol::unmanaged;
use crate::api::Api;
use crate::incoming::Incoming;
use crate::openapi::{header, json_content};
use crate::problem::Answer;

const THREAD: &str = "/threads/{id}/stream";
const WORKSPACE: &str = "/stream";

pub(crate) fn mount(api: &mut Api) {
    let mut content = json_content(api.document.schema::<Vec<Entry>>());
    content["text/event-stream"] = json!({"schema": {"type": "string"}});
    let parameters = api.document.query_parameters::<read::Query>();
    let reading = |summary: &str| {
        json!({"summary": summary, "parameters": parameters, "responses": {
            "200": {"description": "Entries. Stream-Next-Offset says where to go on from.", "content": content},
            "204": {"description": "A long poll ended with nothing new."},
            "304": {"description": "The ETag still holds."},
        }})
    };
    let tail = json!({
        "summary": "Gives the stream's end, in Stream-Next-Offset.",
        "responses": {"200": {"description": "The stream exists."}},
    });
    let appending = json!({
        "summary": "Appends entries to a thread, as the caller.",
        "parameters": [
            header("Producer-Id", "With the next two, makes a repeat harmless. Scoped to the author."),
            header("Producer-Epoch", "Raised when the producer restarts."),
            header("Producer-Seq", "Counts the producer's requests from 0."),
            header("Stream-Seq", "Must sort after the author's last one."),
            header("Idempotency-Key", "Makes a repeat within a day harmless."),
        ],
        "requestBody": {"required": true, "content": json_content(api.document.schema::<Payloads>())},
        "responses": {
            "200": {"description": "A producer's append was stored."},
            "204": {"description": "Stored, or a producer's repeat."},
        },
    });
    let unsupported = json!({"summary": "Answers 405: the threads routes manage streams."});

    api.foreign(
        ("READ_THREAD_STREAM", Method::GET, THREAD),
        reading("Reads or follows a thread."),
        read::get,
    );
    api.foreign(("HEAD_THREAD_STREAM", Method::HEAD, THREAD), tail.clone(), read::head);
    api.foreign(("APPEND_TO_STREAM", Method::POST, THREAD), appending, append::post);
    api.foreign(("CREATE_STREAM", Method::PUT, THREAD), unsupported.clone(), manage);
    api.foreign(("DELETE_STREAM", Method::DELETE, THREAD), unsupported, manage);
    let whole = reading("Reads or follows the workspace's log, as far as the caller may see it.");
    api.foreign(("READ_WORKSPACE_STREAM", Method::GET, WORKSPACE), whole, read::get);
    api.foreign(("HEAD_WORKSPACE_STREAM", Method::HEAD, WORKSPACE), tail, read::head);
}

async fn manage(_: Incoming) -> Answer {
    Err(unmanaged())
}
