//! Following a thread live.

use byline_types::Offset;
use byline_types::api::Method;
use byline_types::entry::Entry;
use byline_types::id::{Seq, ThreadId};

use crate::{Client, Error};

/// Gives each of a thread's entries once, in order, across dropped connections and restarts.
pub struct Follower {
    client: Client,
    thread: ThreadId,
    offset: String,
}

impl Client {
    /// Follows a thread from just after the entry with this `seq`. 0 is the start.
    pub fn follow(&self, thread: ThreadId, after: Seq) -> Follower {
        Follower { client: self.clone(), thread, offset: Offset(after).to_string() }
    }
}

impl Follower {
    /// Waits for the next entries. After an error, calling it again goes on from the same place.
    pub async fn next(&mut self) -> Result<Vec<Entry>, Error> {
        loop {
            let client = &self.client;
            let query = [("live", "long-poll"), ("offset", &self.offset)];
            let request =
                client.request(Method::Get, "/threads/{id}/stream", &[self.thread.to_string()]);
            let answer = client.fetch(request.query(&query)).await?;
            let entries: Option<Vec<Entry>> = answer.json()?;
            let offset = answer.headers.get("stream-next-offset");
            if let Some(offset) = offset.and_then(|value| value.to_str().ok()) {
                self.offset = offset.into();
            }
            if let Some(entries) = entries.filter(|entries| !entries.is_empty()) {
                return Ok(entries);
            }
        }
    }
}
