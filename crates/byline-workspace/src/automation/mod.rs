//! Rules: installing them, firing them, and taking their runs through their steps.

pub mod acceptance;
mod admission;
pub mod approvals;
mod awaited;
pub(crate) mod bindings;
pub mod destinations;
pub mod executor;
mod large_values;
pub mod preview;
mod preview_steps;
pub(crate) mod requesters;
pub mod requests;
pub(crate) mod rule_cache;
pub mod rule_runs;
pub mod rules;
mod step_actions;
mod step_filling;
pub mod step_records;
pub mod step_responses;
pub mod triggers;
mod variables;
pub mod webhook;
mod webhook_proof;
