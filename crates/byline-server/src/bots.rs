//! The routes about bots that wait on something outside the database.

use byline_types::api::{Nothing, Page, Request};
use byline_workspace::agents::models;
use byline_workspace::agents::turns::requests;

use crate::api::reply;
use crate::incoming::Incoming;
use crate::problem::Answer;

pub(crate) async fn test_model(mut incoming: Incoming) -> Answer {
    let (caller, name, Nothing {}): (_, String, _) = incoming.open().await?;
    let workspaces = &incoming.server.workspaces;
    let (tested, endpoint) =
        workspaces.read(&caller, move |op| models::for_test(op, &name)).await?;
    let findings = byline_runtime::model::test(&endpoint).await;
    let answer = reply(200, &findings.test);
    workspaces.write(&caller, move |op| models::note_test(op, tested, findings)).await?;
    answer
}

pub(crate) async fn requests(mut incoming: Incoming) -> Answer {
    let (caller, (), query) = incoming.open().await?;
    let server = &incoming.server;
    let waiting = server.stopping.run_until_cancelled(requests::await_requests(
        &server.workspaces,
        &caller,
        query,
    ));
    reply(200, &waiting.await.transpose()?.unwrap_or(Page::<Request>::whole(Vec::new())))
}
