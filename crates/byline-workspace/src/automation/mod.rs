//! Rules: installing them, firing them, and taking their runs through their steps.

pub mod acceptance;
mod admission;
pub mod approvals;
pub mod destinations;
pub mod executor;
pub mod preview;
pub(crate) mod rule_cache;
pub mod rule_runs;
pub mod rules;
mod step_actions;
pub mod triggers;
mod variables;
pub mod webhook;
