//! Artifacts, their history, and proposals to change them.

pub mod artifacts;
pub mod feedback;
mod held;
pub mod history;
pub mod kinds;
pub(crate) mod matches;
pub mod proposals;
pub(crate) mod revisions;
pub mod rule_review;
pub mod search;
