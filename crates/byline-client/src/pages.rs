//! Reading a whole list.

use byline_types::api::{Page, PathParams, Route};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Client, Error};

impl Client {
    /// Follows a list's pages to its end. The query's own `after` must be empty.
    pub async fn all<P, I, T>(
        &self,
        route: Route<P, I, Page<T>>,
        params: P,
        query: &I,
    ) -> Result<Vec<T>, Error>
    where
        P: PathParams,
        I: Serialize,
        T: DeserializeOwned,
    {
        let segments = params.to_segments();
        let (mut items, mut after) = (Vec::new(), None::<String>);
        loop {
            let request = self.request(route.method, route.path, &segments).query(query);
            let page: Page<T> = self.fetch(request.query(&[("after", &after)])).await?.json()?;
            items.extend(page.items);
            after = page.next;
            if after.is_none() {
                return Ok(items);
            }
        }
    }
}
