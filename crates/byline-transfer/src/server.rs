//! The server, as a long job needs it.

use std::time::Duration;

use byline_client::api::{self, OrderedPaging, Paging};
use byline_client::id::{PrincipalId, ThreadId};
use byline_client::{Client, Entry, Error};
use byline_types::limits;

/// Long enough to wait out the rate limit, or a restart.
const RETRY_FOR: Duration = Duration::from_secs(60);

pub struct Server {
    pub client: Client,
    pub me: PrincipalId,
}

impl Server {
    /// Fails promptly on a wrong address or key, and is patient from then on.
    pub async fn reach(client: &Client) -> Result<Self, Error> {
        let me = client.get(api::ME, ()).await?.id;
        Ok(Self { client: client.clone().with_patience(RETRY_FOR), me })
    }

    pub fn entries(&self, thread: ThreadId) -> Entries<'_> {
        let query = OrderedPaging { limit: Some(limits::PAGE_MAX), ..OrderedPaging::default() };
        Entries { client: &self.client, thread, query: Some(query) }
    }
}

pub fn everything() -> Paging {
    Paging { after: None, limit: Some(limits::PAGE_MAX) }
}

/// A thread's entries, oldest first, with only a page of them in memory.
pub struct Entries<'a> {
    client: &'a Client,
    thread: ThreadId,
    query: Option<OrderedPaging>,
}

impl Entries<'_> {
    pub async fn next_page(&mut self) -> Result<Option<Vec<Entry>>, Error> {
        let Some(query) = self.query.take() else { return Ok(None) };
        let page = self.client.call(api::LIST_ENTRIES, self.thread, &query).await?;
        self.query = page.next.map(|next| OrderedPaging { after: Some(next), ..query });
        Ok(Some(page.items))
    }
}
