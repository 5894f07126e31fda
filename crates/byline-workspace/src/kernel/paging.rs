//! Pages of rows, of which the caller may see only some.

use std::fmt::Display;
use std::str::FromStr;

use byline_store::{Identified, Query};
use byline_types::api::{Order, Page, Paging};

use crate::kernel::error::Result;
use crate::kernel::operation::Reading;

impl Reading<'_, '_> {
    /// A page from the oldest end.
    pub(crate) fn page<R: Identified<Id: Display + FromStr>, T>(
        &self,
        query: Query<R>,
        paging: &Paging,
        show: impl FnMut(R) -> Result<Option<T>>,
    ) -> Result<Page<T>> {
        self.page_from(query, Order::Oldest, paging, show)
    }

    /// Fills a page with what `show` returns. `next` names only a row that was shown, and is set
    /// only if there is another to show, so that neither tells of hidden rows.
    pub(crate) fn page_from<R, T>(
        &self,
        query: Query<R>,
        order: Order,
        paging: &Paging,
        mut show: impl FnMut(R) -> Result<Option<T>>,
    ) -> Result<Page<T>>
    where
        R: Identified<Id: Display + FromStr>,
    {
        let size = paging.size()?;
        let fetch = size.max(64) + 1;
        let mut after: Option<R::Id> = paging.cursor()?;
        let (mut items, mut last_shown) = (Vec::new(), None);
        loop {
            let rows = self.tx.page(query.clone(), order, after.take(), fetch)?;
            after = rows.get(fetch - 1).map(Identified::id);
            for row in rows {
                let id = row.id();
                let Some(item) = show(row)? else { continue };
                if items.len() == size {
                    return Ok(Page { items, next: last_shown.as_ref().map(R::Id::to_string) });
                }
                items.push(item);
                last_shown = Some(id);
            }
            if after.is_none() {
                return Ok(Page::whole(items));
            }
        }
    }
}
