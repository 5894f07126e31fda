//! Bots and runs, and the models, secrets and tools that they work with.

pub mod append;
pub mod bots;
pub mod budgets;
pub(crate) mod causation;
pub mod connectors;
pub mod environments;
pub mod granting;
pub mod handover;
mod labels;
pub mod models;
mod output_masking;
pub mod room;
pub mod runs;
pub mod sandboxes;
pub mod secrets;
pub mod start_run;
pub mod stopping;
pub mod tools;
pub mod turns;
pub mod usage;
