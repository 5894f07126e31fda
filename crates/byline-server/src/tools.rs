//! The routes that wait for the search index before they run.

use byline_workspace::agents::tools;
use byline_workspace::documents::search;

use crate::api::reply;
use crate::incoming::Incoming;
use crate::problem::Answer;

pub(crate) async fn search(mut incoming: Incoming) -> Answer {
    let (caller, (), query) = incoming.open().await?;
    let workspaces = &incoming.server.workspaces;
    search::await_index(workspaces, &caller).await?;
    reply(200, &workspaces.read(&caller, move |op| search::find(op, (), query)).await?)
}

pub(crate) async fn call(mut incoming: Incoming) -> Answer {
    let (caller, name, arguments): (_, String, _) = incoming.open().await?;
    reply(200, &tools::call_tool(&incoming.server.workspaces, &caller, &name, arguments).await?)
}
