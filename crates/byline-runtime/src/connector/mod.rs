//! Byline as a client of remote MCP servers. Nothing here runs inside a transaction.

pub(crate) mod access;
pub(crate) mod fault;
mod oauth;
pub mod requests;
pub(crate) mod rule_step;
mod session;
