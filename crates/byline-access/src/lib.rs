//! Who may do what: callers, the gate, and the Cedar policies that it enforces.
//!
//! This crate is internal, and knows nothing of SQL or HTTP. It is handed facts, and answers with
//! a [`Permit`] or a [`Refusal`].

mod action;
mod cedar;
#[cfg(test)]
mod contract;
mod gate;
mod guardrail;
mod permit;
mod question;
mod resource;
mod subject;
mod system;
mod verdict;
mod writers;

pub use action::{Action, ReadAction, WriteAction};
pub use byline_types::api::Reason;
pub use gate::Gate;
pub use permit::{Permit, PermitMismatch, ReadPermit, WritePermit};
pub use question::{CallFacts, OutsideTool, Overlap, Owned, Question};
pub use resource::{ArtifactFacts, HeldGrant, ProposalFacts, Resource, ThreadFacts};
pub use subject::{
    Actor, AskedIn, IllFormedProof, Proof, RuleRights, Subject, WorkspaceKey, subject_of,
};
pub use system::SystemAuthority;
pub use verdict::{PolicyError, Refusal, Verdict};
pub use writers::{Cascade, Writers};
