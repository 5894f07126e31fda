//! Redaction: erasing something for good, with the copies that Byline has made of it.

mod copies;
pub mod deletion;
pub mod documents;
pub mod entries;
mod erasing;
pub mod work;
