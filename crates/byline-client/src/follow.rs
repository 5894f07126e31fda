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
            let request = || {
                client
                    .request(Method::Get, "/threads/{id}/stream", &[self.thread.to_string()])
                    .query(&query)
            };
            let read = |response: reqwest::Response| async {
                let offset = response
                    .headers()
                    .get("stream-next-offset")
                    .and_then(|value| value.to_str().ok());
                Ok((offset.map(str::to_owned), client.read::<Option<Vec<Entry>>>(response).await?))
            };
            let (offset, entries) = client.send(request, read).await?;
            if let Some(offset) = offset {
                self.offset = offset;
            }
            if let Some(entries) = entries.filter(|entries| !entries.is_empty()) {
                return Ok(entries);
            }
        }
    }
}
