//! Byline's pure decisions. Nothing here does I/O, reads a clock or awaits.
//!
//! This crate is internal.

pub mod artifact;
pub mod audience;
pub mod authority;
pub mod batch;
pub mod branch;
pub mod connector;
pub mod emoji;
pub mod hash_chain;
pub mod hosts;
pub mod markdown;
pub mod mask;
pub mod media;
pub mod mention;
pub mod moment;
pub mod name;
pub mod rule;
pub mod search;
pub mod stream;
pub mod thought;
pub mod turn_taking;
pub mod window;

/// Property tests try the same cases each time. `PROPTEST_CASES` asks for more.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}
