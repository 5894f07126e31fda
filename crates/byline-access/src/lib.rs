//! Who may do what: callers, the gate, and the Cedar policies that it enforces.
//!
//! This crate is internal, and knows nothing of SQL or HTTP. It is handed facts, and answers with
//! a [`Permit`] or a [`Refusal`].

mod action;
mod cedar;
mod gate;
mod guardrail;
mod resource;
mod subject;
mod system;

pub use action::Action;
pub use byline_types::api::Reason;
pub use gate::{Gate, Permit, PolicyError, Question, Refusal, Verdict};
pub use resource::{ArtifactFacts, HeldGrant, ProposalFacts, Resource, ThreadFacts};
pub use subject::{Actor, Proof, RuleRights, Subject, subject_of};
pub use system::SystemAuthority;
