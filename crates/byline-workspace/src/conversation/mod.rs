//! Threads, and what is said in them.

pub(crate) mod approvals;
pub mod attachments;
pub mod directs;
pub mod editing;
pub mod entries;
pub mod follow;
pub mod mention_check;
pub mod messages;
pub mod presence;
pub mod producers;
pub mod sharing;
pub(crate) mod side_threads;
pub mod threads;
