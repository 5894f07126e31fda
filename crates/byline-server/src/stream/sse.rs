//! Following a stream as server-sent events.
//!
//! The next event is made only when the connection can take it, so a slow reader holds one chunk.

use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::HeaderName;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use byline_types::Offset;
use byline_types::api::Hint;
use byline_workspace::agents::turns::drafts::DraftReader;
use byline_workspace::conversation::follow::{Chunk, Follower};
use byline_workspace::conversation::presence::HintReader;
use futures_util::future::OptionFuture;
use futures_util::{StreamExt, stream};
use serde::Serialize;
use serde_json::json;

use crate::entries::array;
use crate::state::Server;

/// Well inside the time after which proxies give up on a quiet connection.
const KEEP_ALIVE: Duration = Duration::from_secs(10);

struct Reader {
    follower: Follower,
    drafts: Option<DraftReader>,
    hints: Option<HintReader>,
    cursor: i64,
    up_to_date: bool,
}

pub(super) fn respond(
    server: &Server,
    follower: Follower,
    first: Chunk,
    cursor: i64,
    (with_drafts, hints): (bool, Option<HintReader>),
) -> Response {
    let drafts = with_drafts.then(|| DraftReader::beside(&follower));
    // A browser's script is not shown a comment.
    let alive =
        if hints.is_some() { event("hint", &Hint::Alive) } else { ": keep-alive\n\n".into() };
    let reader = Reader { follower, drafts, hints, cursor, up_to_date: first.up_to_date };
    let first = stream::iter([format!("retry: 1000\n{}", reader.events(&first))]);
    let events = stream::unfold(reader, |mut reader| async { Some((reader.next().await, reader)) });
    // These two waits outlast each event, since setting them up again would cost more than it does.
    let clock = server.workspaces.clock().clone();
    let keep_alives =
        stream::unfold((clock.now(), clock, alive), |(last, clock, alive)| async move {
            clock.sleep_until(last + KEEP_ALIVE).await;
            Some((Some(alive.clone()), (clock.now(), clock, alive)))
        });
    let rest = stream::select(events, keep_alives)
        .take_until(server.stopping.child_token().cancelled_owned())
        .scan((), |(), event| std::future::ready(event));
    let headers =
        [(CONTENT_TYPE, "text/event-stream"), (HeaderName::from_static("x-accel-buffering"), "no")];
    (headers, Body::from_stream(first.chain(rest).map(Ok::<_, Infallible>))).into_response()
}

fn event(name: &str, data: &impl Serialize) -> String {
    format!("event: {name}\ndata: {}\n\n", json!(data))
}

impl Reader {
    /// Ends when a read fails. Reconnecting tells the reader why.
    async fn next(&mut self) -> Option<String> {
        loop {
            let was_up_to_date = self.up_to_date;
            let drafting = OptionFuture::from(self.drafts.as_mut().map(DraftReader::changed));
            let hinting = OptionFuture::from(self.hints.as_mut().map(HintReader::next));
            let has_drafts = tokio::select! {
                biased;
                () = self.follower.changed(), if was_up_to_date => false,
                () = async {}, if !was_up_to_date => false,
                Some(hint) = hinting => match self.follower.may_hear(&hint).await.ok()? {
                    true => return Some(event("hint", &hint)),
                    false => continue,
                },
                Some(()) = drafting => true,
            };
            if has_drafts {
                let drafts = self.drafts.as_mut()?.read().await.ok()?;
                if drafts.is_empty() {
                    continue;
                }
                return Some(drafts.iter().map(|draft| event("draft", draft)).collect());
            }
            let chunk = self.follower.read().await.ok()?;
            self.up_to_date = chunk.up_to_date;
            if !chunk.entries.is_empty() || self.up_to_date != was_up_to_date {
                return Some(self.events(&chunk));
            }
        }
    }

    /// An entry's JSON has no raw line breaks, so it cannot end its `data:` line.
    fn events(&self, chunk: &Chunk) -> String {
        let (offset, cursor) = (Offset(chunk.offset).to_string(), self.cursor);
        let up_to_date = if chunk.up_to_date { r#","upToDate":true"# } else { "" };
        let control = format!(
            "event: control\nid: {offset}\n\
             data: {{\"streamNextOffset\":\"{offset}\",\"streamCursor\":\"{cursor}\"{up_to_date}}}\n\n"
        );
        if chunk.entries.is_empty() {
            return control;
        }
        array(
            &format!("event: data\nid: {offset}\ndata: "),
            &chunk.entries,
            &format!("\n\n{control}"),
        )
    }
}
