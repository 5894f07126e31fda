//! The schema, the queries and the log, on SQLite or PostgreSQL.
//!
//! This crate is internal. It does not know who may do what, only that a write needs a
//! [`byline_access::WritePermit`] that fits it.

mod access;
mod catch_up;
mod checkpoint;
mod clock;
mod commit;
#[cfg(doctest)]
mod compile_fail;
mod copy;
mod error;
mod head;
mod job;
mod log;
mod migrate;
mod peers;
mod readers;
mod recent;
mod room;
mod search;
mod select;
mod sql;
mod store;
pub mod tables;
mod threads;
mod tx;
mod writer;

pub use access::{AccessState, AccessVersion, Grounds};
pub use byline_access::WorkspaceKey;
pub use clock::Clock;
pub use error::{Result, StoreError};
pub use log::{Break, ChainHead, Placement, Scan, Stamped, StoredEntry};
pub use peers::Peers;
pub use readers::MOST_READERS;
pub use recent::{Fresh, Recent, Subscription};
pub use search::{Indexed, SearchFilter};
pub use sql::{Budget, Database, Identified, Query, Record};
pub use store::Store;
pub use tx::Tx;
pub use writer::{WriteTx, Writer};
