//! What travels between a client and the server: ids, entries, routes and their types.
//!
//! This crate is internal, and only what `byline-client` re-exports is a stable interface. Every
//! client builds it, so it takes no dependency that only the server needs.

pub mod api;
mod backoff;
pub mod content;
pub mod entry;
pub mod id;
pub mod invalid;
pub mod json;
pub mod limits;
mod macros;
mod offset;
pub mod time;
mod write_policy;

pub use backoff::Backoff;
pub use invalid::Invalid;
pub use offset::Offset;
pub use time::Timestamp;
pub use write_policy::WritePolicy;
