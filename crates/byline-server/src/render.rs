//! Renders Markdown for the pages, off the threads that serve other requests.

use byline_core::markdown;
use byline_types::api::{Nothing, Page, Texts};
use byline_types::{Invalid, limits};
use byline_workspace::Error;
use byline_workspace::people::members;

use crate::api::reply;
use crate::incoming::Incoming;
use crate::problem::Answer;

pub(crate) async fn render(mut incoming: Incoming) -> Answer {
    let (caller, (), Texts { texts }) = incoming.open().await?;
    incoming.server.workspaces.read(&caller, |op| members::me(op, (), Nothing {})).await?;
    let bytes: usize = texts.iter().map(String::len).sum();
    if texts.len() > limits::PAGE_MAX || bytes > limits::ARTIFACT_BYTES {
        return Err(Invalid::too_large("send at most 1000 texts, of 8 MiB in all").into());
    }
    let rendering = tokio::task::spawn_blocking(move || {
        Page::whole(texts.iter().map(|text| markdown::to_html(text)).collect())
    });
    reply(200, &rendering.await.map_err(|error| Error::Internal(error.to_string()))?)
}
