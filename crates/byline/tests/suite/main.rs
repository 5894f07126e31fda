//! Byline from outside, over HTTP and through its binary.
//!
//! The suite runs on SQLite, or on the PostgreSQL server that `BYLINE_TEST_DATABASE` names.

#![cfg(test)]

mod access_matrix;
mod artifacts;
mod audit;
mod bad_input;
mod calls;
mod chain;
mod command_line;
mod crash;
mod documents_command_line;
mod entries;
mod guardrails;
mod harness;
mod idempotency;
mod interleaving;
mod keys;
mod members;
mod privacy;
mod proposals;
mod runs;
mod search;
mod sessions;
mod streams;
mod tools;
