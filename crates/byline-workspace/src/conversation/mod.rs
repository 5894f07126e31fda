//! Threads, and what is said in them.

pub mod attachments;
pub mod entries;
pub mod follow;
pub mod producers;
pub mod threads;
