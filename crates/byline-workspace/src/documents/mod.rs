//! Artifacts, their history, and proposals to change them.

pub mod artifacts;
pub mod feedback;
mod held;
pub mod history;
pub mod indexing;
pub mod kinds;
pub(crate) mod lookup;
pub(crate) mod matches;
pub mod proposals;
pub mod rendering;
pub(crate) mod revisions;
pub mod rule_review;
mod schemas;
pub mod search;
