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
pub(crate) mod rule_names;
pub mod rule_review;
pub(crate) mod rule_warnings;
mod schemas;
pub mod search;
