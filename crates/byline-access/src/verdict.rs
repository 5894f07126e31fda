//! What the gate answers, short of a permit.

use byline_types::api::Reason;
use byline_types::entry::Stamp;
use byline_types::id::ResourceId;

use crate::action::Action;

/// A decision, with the policies that made it.
#[derive(Clone, Debug)]
pub struct Verdict {
    pub allowed: bool,
    /// Never empty: where no policy speaks, the default does.
    pub reasons: Vec<Reason>,
}

/// The gate's no.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{action} is refused: {}", reason.text)]
pub struct Refusal {
    pub stamp: Stamp,
    pub action: Action,
    pub resource: Option<ResourceId>,
    pub reason: Reason,
    /// The caller may not see the resource, and must be answered as if it were absent.
    pub hidden: bool,
}

/// A policy that does not parse, or does not fit the schema.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct PolicyError(pub(crate) String);
