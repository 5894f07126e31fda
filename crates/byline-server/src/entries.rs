//! The entries routes, which serve the log's stored bytes as they are.

use axum::http::StatusCode;
use byline_core::batch::Batch;
use byline_workspace::StoredEntry;
use byline_workspace::agents::append;
use byline_workspace::conversation::producers::Sequencing;
use byline_workspace::conversation::{entries, presence};

use crate::api::{json_reply, reply};
use crate::incoming::Incoming;
use crate::problem::Answer;

pub(crate) async fn append(mut incoming: Incoming) -> Answer {
    let (caller, thread) = (incoming.caller().await?, incoming.params()?);
    let (caller, batch) = incoming.body(caller, Batch::parse).await?;
    let receipt = append::append_once(
        &incoming.server.workspaces,
        &caller,
        thread,
        batch,
        Sequencing::default(),
    )
    .await?;
    Ok(json_reply(StatusCode::CREATED, array(r#"{"items":"#, &receipt.entries, "}")))
}

pub(crate) async fn list(mut incoming: Incoming) -> Answer {
    let (caller, thread, query) = incoming.open().await?;
    let page = incoming
        .server
        .workspaces
        .read_messages(&caller, move |op| entries::list(op, thread, query))
        .await?;
    let next = format!(r#","next":{}}}"#, serde_json::json!(page.next));
    Ok(json_reply(StatusCode::OK, array(r#"{"items":"#, &page.items, &next)))
}

/// A JSON array of entries, between two pieces of text.
pub(crate) fn array(before: &str, entries: &[StoredEntry], after: &str) -> String {
    let size: usize = entries.iter().map(|entry| entry.json.len() + 1).sum();
    let mut text = String::with_capacity(before.len() + size + 2 + after.len());
    text.push_str(before);
    text.push('[');
    for (index, entry) in entries.iter().enumerate() {
        if index > 0 {
            text.push(',');
        }
        text.push_str(&entry.json);
    }
    text.push(']');
    text.push_str(after);
    text
}

pub(crate) async fn report_presence(mut incoming: Incoming) -> Answer {
    let (caller, (), report) = incoming.open().await?;
    reply(200, &presence::report(&incoming.server.workspaces, &caller, report).await?)
}
