//! The routes whose bodies are files. None is ever served as something that a browser would run.

use std::sync::Arc;

use axum::http::Method;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE,
};
use axum::response::IntoResponse;
use byline_types::api::{self, Attachment, AttachmentName, Member, Nothing};
use byline_types::limits;
use byline_workspace::agents::sandboxes;
use byline_workspace::conversation::attachments;
use byline_workspace::people::profiles;
use serde_json::json;

use crate::api::{Api, reply};
use crate::incoming::Incoming;
use crate::openapi::{header, json_content};
use crate::problem::Answer;

const INERT: &str = "default-src 'none'; sandbox";

pub(crate) fn mount(api: &mut Api) {
    let download = |summary: &str| json!({"summary": summary, "responses": {"200": {"description": "The file", "content": {"*/*": {}}}}});
    api.foreign(
        ("GET_PATCH", Method::GET, api::PATCH_PATH),
        download("Gives a run's patch, as `git apply` reads it."),
        patch,
    );
    api.foreign(
        ("GET_ATTACHMENT_CONTENT", Method::GET, api::ATTACHMENT_CONTENT_PATH),
        download("Gives an attached file."),
        content,
    );
    api.read(api::GET_ATTACHMENT, attachments::get);
    let upload = json!({
        "summary": "Stores a file of up to 8 MiB in a thread, for a chat to name in `attachments`.",
        "parameters": [api.document.query_parameters::<AttachmentName>()[0], header("Idempotency-Key", "Makes a repeat within a day harmless.")],
        "requestBody": {"required": true, "content": {"application/octet-stream": {}}},
        "responses": {"201": {"description": "Success", "content": json_content(api.document.schema::<Attachment>())}},
    });
    api.foreign(("ATTACH", Method::POST, api::ATTACH_PATH), upload, attach);
    api.foreign(
        ("GET_PICTURE", Method::GET, api::PICTURE_PATH),
        download("Gives a member's picture."),
        picture,
    );
    let upload = json!({
        "summary": "Sets the picture of the caller, or of a bot that they manage, from a file of up to 256 KiB.",
        "requestBody": {"required": true, "content": {"application/octet-stream": {}}},
        "responses": {"200": {"description": "Success", "content": json_content(api.document.schema::<Member>())}},
    });
    api.foreign(("SET_PICTURE", Method::POST, api::PICTURE_PATH), upload, set_picture);
}

async fn attach(mut incoming: Incoming) -> Answer {
    let (caller, thread, name) = (incoming.caller().await?, incoming.params()?, incoming.query()?);
    let body = incoming.receive(limits::ARTIFACT_BYTES).await?;
    let caller = incoming.repeatable(caller, &body)?;
    let (workspaces, body) = (&incoming.server.workspaces, Arc::<[u8]>::from(&*body));
    let _turn = workspaces.take_large_turn(&caller).await;
    let adding = workspaces.write_once(&caller, move |op| attachments::add(op, thread, name, body));
    reply(201, &adding.await?)
}

async fn content(mut incoming: Incoming) -> Answer {
    let (caller, id, Nothing {}) = incoming.open().await?;
    let (file, body) =
        incoming.server.workspaces.read(&caller, move |op| attachments::content(op, id)).await?;
    let shown = if file.media_type.starts_with("image/") { "inline" } else { "attachment" };
    let name: String = url::form_urlencoded::byte_serialize(file.name.as_bytes()).collect();
    let disposition =
        format!("{shown}; filename*=UTF-8''{}", name.replace('+', "%20").replace('*', "%2A"));
    let headers = [
        (CONTENT_TYPE, &*file.media_type),
        (CONTENT_DISPOSITION, &disposition),
        (CONTENT_SECURITY_POLICY, INERT),
    ];
    Ok((headers, body).into_response())
}

async fn set_picture(mut incoming: Incoming) -> Answer {
    let (caller, id) = (incoming.caller().await?, incoming.params()?);
    let body = Arc::<[u8]>::from(&*incoming.receive(limits::PICTURE_BYTES).await?);
    reply(
        200,
        &incoming
            .server
            .workspaces
            .write(&caller, move |op| profiles::set_picture(op, id, body))
            .await?,
    )
}

/// Its address may have any query, so that a page can put the picture's version there.
async fn picture(mut incoming: Incoming) -> Answer {
    let (caller, id) = (incoming.caller().await?, incoming.params()?);
    let (media_type, body) =
        incoming.server.workspaces.read(&caller, move |op| profiles::picture(op, id)).await?;
    let headers = [
        (CONTENT_TYPE, &*media_type),
        (CONTENT_SECURITY_POLICY, INERT),
        (CACHE_CONTROL, "private, max-age=86400"),
    ];
    Ok((headers, body).into_response())
}

async fn patch(mut incoming: Incoming) -> Answer {
    let (caller, id, nothing) = incoming.open().await?;
    let patch = incoming
        .server
        .workspaces
        .read(&caller, move |op| sandboxes::patch(op, id, nothing))
        .await?;
    Ok(([(CONTENT_TYPE, "text/plain; charset=utf-8"), (CONTENT_SECURITY_POLICY, INERT)], patch)
        .into_response())
}
