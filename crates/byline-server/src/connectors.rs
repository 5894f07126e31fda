//! The routes about connectors, some of which wait on their servers.

use axum::http::Method;
use axum::response::{IntoResponse, Redirect};
use byline_core::{connector, name};
use byline_runtime::connector::requests::{self, Connected};
use byline_types::api::*;
use byline_workspace::agents::connectors::{self, accounts};
use serde_json::json;

use crate::api::{Api, reply};
use crate::incoming::Incoming;
use crate::problem::Answer;

pub(crate) fn mount(api: &mut Api) {
    api.custom(CREATE_CONNECTOR, async |mut incoming: Incoming| {
        let (caller, (), new) = incoming.open().await?;
        reply(201, &requests::create(&incoming.server.workspaces, &caller, new).await?)
    });
    api.read(LIST_CONNECTORS, connectors::list);
    api.read(GET_CONNECTOR, connectors::get);
    api.write(CHANGE_CONNECTOR, connectors::change);
    api.write(REMOVE_CONNECTOR, connectors::remove);
    api.custom(TEST_CONNECTOR, async |mut incoming: Incoming| {
        let (caller, name, Nothing {}) = incoming.open().await?;
        reply(200, &requests::test(&incoming.server.workspaces, &caller, name).await?)
    });
    api.custom(CONNECT, async |mut incoming: Incoming| {
        let (caller, name, new) = incoming.open().await?;
        reply(200, &requests::connect(&incoming.server.workspaces, &caller, name, new).await?)
    });
    api.write(DISCONNECT, accounts::disconnect);
    let description = json!({
        "summary": "Takes an OAuth provider's answer, and sends the browser back to the workspace.",
        "responses": {"303": {"description": "The thread, or the page with the outcome in `connect`"}},
    });
    api.foreign(
        ("CONNECTOR_CALLBACK", Method::GET, CONNECTOR_CALLBACK_PATH),
        description,
        callback,
    );
}

/// The browser has to be signed in as whoever began the attempt. Otherwise one member could send
/// another their own link, and get that member's account.
async fn callback(mut incoming: Incoming) -> Answer {
    let home = format!("/w/{}", name::slug(&incoming.slug)?);
    let name = connector::name(&incoming.params::<String>()?)?;
    let is_browser = incoming.header("accept")?.is_some_and(|types| types.contains("text/html"));
    let finishing = async {
        let (caller, answer) = (incoming.caller().await?, incoming.query()?);
        let workspaces = &incoming.server.workspaces;
        Answer::Ok(requests::finish_connecting(workspaces, &caller, name.clone(), answer).await?)
    };
    let page = |outcome| format!("{home}/settings/connectors?connector={name}&connect={outcome}");
    let next = match finishing.await {
        Ok(Connected::Yes(Some(thread))) => format!("{home}/threads/{thread}"),
        Ok(Connected::Yes(None)) => page("done"),
        Ok(Connected::Failed) => page("failed"),
        Ok(Connected::Expired) => page("expired"),
        // The page asks a browser that is signed out to sign in.
        Err(failure) if failure.problem().status == 401 && is_browser => page("expired"),
        Err(failure) => return Err(failure),
    };
    Ok(Redirect::to(&next).into_response())
}
