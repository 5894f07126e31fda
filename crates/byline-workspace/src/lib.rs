//! The operations, a module for each noun. Each one authorizes, decides and writes, inside one
//! transaction.
//!
//! This crate is internal, and knows nothing of HTTP or models.

mod access;
pub mod artifacts;
pub mod attachments;
pub mod audit;
pub mod bots;
pub mod budgets;
mod caller;
mod chain;
pub mod destinations;
pub mod entries;
pub mod environments;
mod error;
pub mod explain;
pub mod feedback;
pub mod follow;
pub mod grants;
pub mod guardrails;
pub mod handover;
mod identity;
pub mod inbox;
pub mod invites;
pub mod keys;
pub mod kinds;
mod labels;
pub mod members;
pub mod models;
mod operation;
pub mod operator;
mod paging;
mod password;
pub mod producers;
pub mod proposals;
mod replay;
pub mod rules;
pub mod runs;
pub mod sandboxes;
pub mod search;
pub mod secrets;
pub mod sessions;
pub mod sso;
pub mod threads;
pub mod throttle;
mod token;
pub mod tools;
pub mod turns;
mod turnstile;
pub mod usage;
mod vault;
pub mod why;
mod workspaces;

pub use byline_store::{Clock, StoredEntry, Subscription, WorkspaceKey};
pub use caller::{Caller, Presented};
pub use error::{Error, Result};
pub use operation::{Reading, Writing};
pub use vault::Vault;
pub use workspaces::{Settings, Workspaces};
