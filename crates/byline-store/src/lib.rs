//! The schema, the queries and the log, on SQLite or PostgreSQL.
//!
//! This crate is internal. It does not know who may do what, only that a write needs a
//! [`byline_access::WritePermit`] that fits it.

mod clock;
mod commit;
#[cfg(doctest)]
mod compile_fail;
mod copy;
mod error;
mod job;
mod log;
mod migrate;
mod peers;
mod search;
mod sql;
mod store;
pub mod tables;
mod tx;
mod verify;
mod wake;
mod writer;

pub use byline_access::WorkspaceKey;
pub use clock::Clock;
pub use error::{Result, StoreError};
pub use log::{Placement, Scan, Stamped, StoredEntry};
pub use peers::Peers;
pub use sql::{Database, Identified, Query, Record};
pub use store::Store;
pub use tx::{AccessVersion, Tx};
pub use verify::{Break, ChainHead};
pub use wake::{LatestCommit, Subscription, Wakeups};
pub use writer::{WriteTx, Writer};
