//! What looks across all the other layers, or reaches into each of them.

pub mod activity;
pub mod audit;
pub mod configured_rules;
pub mod explain;
pub mod fan_out;
pub mod groups;
pub mod inbox;
mod key_rotation;
pub mod operator;
pub mod redaction;
pub mod removal;
pub mod retention;
pub mod revocation;
pub mod succession;
pub mod verification;
pub mod why;
