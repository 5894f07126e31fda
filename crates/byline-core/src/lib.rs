//! Byline's types and pure decisions. Nothing here does I/O, reads a clock or awaits.
//!
//! This crate is internal. Only what `byline-client` re-exports is a stable interface.

pub mod api;
pub mod artifact;
pub mod authority;
pub mod director;
pub mod entry;
pub mod hosts;
pub mod id;
pub mod invalid;
pub mod json;
pub mod limits;
pub mod markdown;
pub mod mask;
pub mod mention;
pub mod name;
pub mod rule;
pub mod search;
pub mod stream;
pub mod time;
mod word;

pub use invalid::Invalid;
pub use time::Timestamp;

/// Property tests try the same cases each time. `PROPTEST_CASES` asks for more.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}
