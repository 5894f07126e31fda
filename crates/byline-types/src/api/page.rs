//! Lists come a page at a time.

use crate::{Invalid, limits, string_enum};

string_enum! {
    #[derive(Default)]
    pub enum Order {
        #[default]
        Oldest = "oldest",
        Newest = "newest",
    }
}

answer! {
    /// One page of a list.
    #[schemars(rename = "{T}Page")]
    pub struct Page<T> {
        pub items: Vec<T>,
        /// Pass this as `after` for the next page. It is null on the last one.
        pub next: Option<String>,
    }
}

request! {
    #[derive(Default)]
    pub struct Paging {
        /// The `next` of the page before.
        pub after: Option<String>,
        /// How many items at most: 100 by default, up to 1000.
        pub limit: Option<usize>,
    }

    #[derive(Default)]
    pub struct OrderedPaging {
        /// Which end to start from: `oldest`, the default, or `newest`.
        pub order: Option<Order>,
        /// The `next` of the page before.
        pub after: Option<String>,
        pub limit: Option<usize>,
    }
}

impl OrderedPaging {
    pub fn split(self) -> (Order, Paging) {
        (self.order.unwrap_or_default(), Paging { after: self.after, limit: self.limit })
    }
}

impl<T> Page<T> {
    /// A list that is never long enough to need a second page.
    pub fn whole(items: Vec<T>) -> Self {
        Self { items, next: None }
    }

    pub fn map<U>(self, f: impl FnMut(T) -> U) -> Page<U> {
        Page { items: self.items.into_iter().map(f).collect(), next: self.next }
    }
}

impl Paging {
    pub fn size(&self) -> Result<usize, Invalid> {
        match self.limit.unwrap_or(limits::PAGE_DEFAULT) {
            size @ 1..=limits::PAGE_MAX => Ok(size),
            size => Err(Invalid::input(format!("limit must be from 1 to 1000, not {size}"))),
        }
    }

    /// Reads `after` as the sort of value that this list gave as `next`.
    pub fn cursor<C: std::str::FromStr>(&self) -> Result<Option<C>, Invalid> {
        let wrong =
            |_| Invalid::new("invalid_cursor", "after must be the `next` of an earlier page");
        self.after.as_deref().map(str::parse).transpose().map_err(wrong)
    }
}
