//! The words of a text, and what a query asks of them. Both databases index these words, so both
//! find the same things.

mod query;
mod snippet;
mod words;

pub use self::query::{Facet, Query, Term};
pub use self::snippet::snippet;
pub(crate) use self::words::stands_alone;
pub use self::words::vocabulary;

#[cfg(test)]
mod tests;
