//! The operations. Each one authorizes, decides and writes, inside one transaction.
//!
//! The modules are layers, and each imports only from those before it: `kernel`, `people`,
//! `conversation`, `documents`, `agents`, `automation`, `oversight`. This crate is internal, and
//! knows nothing of HTTP or models.

pub mod agents;
pub mod automation;
pub mod conversation;
pub mod documents;
mod kernel;
pub mod oversight;
pub mod people;

pub use byline_store::{AccessVersion, Clock, StoredEntry, Subscription, WorkspaceKey};
pub use kernel::connector_secrets::{ConnectorTarget, OAuthAttempt, OAuthClient, OAuthTokens};
pub use kernel::{
    Caller, Error, HttpTarget, Presented, Reading, Result, Settings, Vault, Workspaces, Writing,
    positions,
};
