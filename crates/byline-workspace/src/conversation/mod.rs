//! Threads, and what is said in them.

pub(crate) mod approvals;
pub mod attachments;
pub mod directs;
pub mod entries;
pub mod follow;
pub mod producers;
pub mod sharing;
pub mod threads;
