//! Reading a stream: its end, a catch-up, or a long poll.

use std::time::Duration;

use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, ETAG};
use axum::http::{HeaderName, StatusCode};
use axum::response::IntoResponse;
use byline_core::stream::Start;
use byline_types::{Invalid, Offset, Timestamp};
use byline_workspace::conversation::follow::{self, Chunk, Follower};
use byline_workspace::conversation::presence::HintReader;
use schemars::JsonSchema;
use serde::Deserialize;

use super::protocol::NEXT_OFFSET;
use super::sse;
use crate::api::json_reply;
use crate::entries::array;
use crate::incoming::Incoming;
use crate::problem::Answer;
use crate::state::Server;

const UP_TO_DATE: HeaderName = HeaderName::from_static("stream-up-to-date");
const CURSOR: HeaderName = HeaderName::from_static("stream-cursor");

const LONG_POLL: Duration = Duration::from_secs(20);

/// Other parameters are ignored, since the protocol may add some.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Query {
    /// `-1` for the start, `now` for the end, or a `Stream-Next-Offset`.
    offset: Option<String>,
    live: Option<Live>,
    /// The last `Stream-Cursor`.
    cursor: Option<String>,
    /// With `live=sse`, adds `draft` events: the answers that bots are still writing.
    #[serde(default)]
    drafts: bool,
    /// With `live=sse`, adds `hint` events: typing, and changes to the reader's marks and access.
    #[serde(default)]
    hints: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Live {
    LongPoll,
    Sse,
}

async fn follow(
    incoming: &mut Incoming,
    start: impl FnOnce(&Incoming) -> Answer<Start>,
) -> Answer<Follower> {
    let caller = incoming.caller().await?;
    let thread = if incoming.has_params() { Some(incoming.params()?) } else { None };
    Ok(follow::follow(&incoming.server.workspaces, &caller, thread, start(incoming)?))
}

pub(super) async fn head(mut incoming: Incoming) -> Answer {
    let end = follow(&mut incoming, |_| Ok(Start::Now)).await?.read().await?.offset;
    Ok([(NEXT_OFFSET, Offset(end).to_string()), (CONTENT_TYPE, "application/json".into())]
        .into_response())
}

pub(super) async fn get(mut incoming: Incoming) -> Answer {
    let mut follower = follow(&mut incoming, start).await?;
    let query: Query = incoming.query()?;
    if query.live.is_some() {
        follower.stay()?;
    }
    let has_hints = query.hints && query.live == Some(Live::Sse);
    let hints = if has_hints { Some(HintReader::beside(&follower).await?) } else { None };
    let mut chunk = follower.read().await?;
    let cursor = cursor(incoming.server.workspaces.clock().now(), query.cursor.as_deref());
    match query.live {
        Some(Live::Sse) => {
            return Ok(sse::respond(
                &incoming.server,
                follower,
                chunk,
                cursor,
                (query.drafts, hints),
            ));
        }
        Some(Live::LongPoll) => chunk = wait(&incoming.server, &mut follower, chunk).await?,
        None => {}
    }

    let mut headers = vec![(NEXT_OFFSET, Offset(chunk.offset).to_string())];
    headers.extend(chunk.up_to_date.then(|| (UP_TO_DATE, "true".into())));
    headers.extend(query.live.map(|_| (CURSOR, cursor.to_string())));
    let headers = |more: Vec<_>| axum::response::AppendHeaders([headers, more].concat());
    if query.live.is_some() && chunk.entries.is_empty() && chunk.up_to_date {
        return Ok((StatusCode::NO_CONTENT, headers(Vec::new())).into_response());
    }
    let body = json_reply(StatusCode::OK, array("", &chunk.entries, ""));
    let Start::After(from) = start(&incoming)? else {
        return Ok((headers(Vec::new()), body).into_response());
    };

    let tag = format!(
        r#""{:x}-{}:{from}:{}""#,
        follower.view(&chunk),
        u8::from(chunk.up_to_date),
        chunk.offset
    );
    let known = incoming.header("if-none-match")?.unwrap_or_default();
    let unchanged = known.split(',').any(|known| known.trim().trim_start_matches("W/") == tag);
    let headers = headers(vec![(ETAG, tag), (CACHE_CONTROL, "private, no-cache".into())]);
    Ok(if unchanged {
        (StatusCode::NOT_MODIFIED, headers).into_response()
    } else {
        (headers, body).into_response()
    })
}

/// A browser's `EventSource` comes back with its first address, and says how far it got.
fn start(incoming: &Incoming) -> Answer<Start> {
    let Query { offset, live, .. } = incoming.query()?;
    let resumed = incoming.header("last-event-id")?.filter(|_| live == Some(Live::Sse));
    match resumed.or(offset.as_deref()) {
        Some(offset) => Ok(offset.parse()?),
        None if live.is_none() => Ok(Start::After(0)),
        None => {
            Err(Invalid::new("invalid_offset", "a live read needs an offset, such as -1 or now")
                .into())
        }
    }
}

async fn wait(server: &Server, follower: &mut Follower, mut chunk: Chunk) -> Answer<Chunk> {
    let clock = server.workspaces.clock();
    let deadline = clock.now() + LONG_POLL;
    while chunk.entries.is_empty() && chunk.up_to_date {
        tokio::select! {
            () = follower.changed() => chunk = follower.read().await?,
            () = clock.sleep_until(deadline) => break,
            () = server.stopping.cancelled() => break,
        }
    }
    Ok(chunk)
}

/// The protocol's cache-busting counter: 20-second intervals, and always past the reader's last.
fn cursor(now: Timestamp, echoed: Option<&str>) -> i64 {
    let interval = now.millis() / 20_000;
    echoed
        .and_then(|echoed| echoed.parse::<i64>().ok())
        .map_or(interval, |last| interval.max(last.saturating_add(1)))
}
