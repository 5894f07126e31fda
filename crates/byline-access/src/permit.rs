//! Permits: what the gate hands out, and which writes one is good for.

use std::mem::discriminant;
use std::sync::Arc;

use byline_types::entry::Stamp;
use byline_types::id::ResourceId;

use crate::action::{ReadAction, WriteAction};
use crate::resource::Resource;
use crate::subject::{Subject, WorkspaceKey};
use crate::writers::{Cascade, Writers};

/// Proof that the gate allowed one subject one action on one resource.
#[derive(Clone, Debug)]
pub struct Permit<A> {
    subject: Arc<Subject>,
    action: A,
    /// None for the workspace. A proposal's permit names it and its artifact.
    resources: [Option<ResourceId>; 2],
    cascade: Option<Cascade>,
}

pub type ReadPermit = Permit<ReadAction>;
/// The store writes nothing without one that fits, and stamps each entry from it.
pub type WritePermit = Permit<WriteAction>;

/// A write was tried with a permit for something else. That is a bug, and never a caller's fault.
#[derive(Clone, Debug, thiserror::Error)]
#[error("a permit for {permit} does not cover {write}: {why}")]
pub struct PermitMismatch {
    permit: String,
    write: String,
    why: &'static str,
}

impl<A: Copy> Permit<A> {
    /// Only the gate calls this.
    pub(crate) fn new(subject: &Arc<Subject>, action: A, resource: &Resource) -> Self {
        Self { subject: Arc::clone(subject), action, resources: resource.ids(), cascade: None }
    }

    pub fn stamp(&self) -> &Stamp {
        self.subject.stamp()
    }

    pub fn action(&self) -> A {
        self.action
    }
}

impl WritePermit {
    /// A permit for what follows from this one's write, wherever in the workspace that is. It has
    /// the same stamp and the same action in the log, and writes only what names `reason`.
    pub fn cascade(&self, reason: Cascade) -> Result<Self, PermitMismatch> {
        if reason.follows().is_some_and(|causes| !self.is_among(causes)) {
            return Err(self.mismatch(&format!("{reason:?}"), "that does not follow from it"));
        }
        Ok(Self { cascade: Some(reason), resources: [None; 2], ..self.clone() })
    }

    /// Checks that this may write `what`, which declares `writers`, to this workspace.
    pub fn check_writes(
        &self,
        workspace: WorkspaceKey,
        what: &str,
        writers: Writers,
    ) -> Result<(), PermitMismatch> {
        let why = if self.subject.is_hypothetical() {
            "its subject is not the caller"
        } else if self.subject.workspace() != workspace {
            "it is for another workspace"
        } else if !self.is_among(writers) {
            "that does not name it as a writer"
        } else {
            return Ok(());
        };
        Err(self.mismatch(what, why))
    }

    /// Checks that `what`, if it belongs to threads, members or artifacts, belongs to this permit's.
    pub fn check_covers(
        &self,
        what: &str,
        belongs_to: &[Option<ResourceId>],
    ) -> Result<(), PermitMismatch> {
        let is_anothers = |own: &ResourceId| {
            let mut ids = belongs_to.iter().flatten();
            ids.any(|id| discriminant(id) == discriminant(own)) && !belongs_to.contains(&Some(*own))
        };
        match self.resources.iter().flatten().any(is_anothers) {
            true => Err(self.mismatch(what, "it is for another resource")),
            false => Ok(()),
        }
    }

    /// Checks that this is bound to no one resource, for a write whose rows are not seen one by one.
    pub fn check_covers_all(&self, what: &str) -> Result<(), PermitMismatch> {
        match self.resources {
            [None, None] => Ok(()),
            _ => Err(self.mismatch(what, "it is for one resource")),
        }
    }

    fn is_among(&self, writers: Writers) -> bool {
        match self.cascade {
            Some(cascade) => writers.cascades.contains(&cascade),
            None => writers.actions.contains(&self.action),
        }
    }

    fn mismatch(&self, write: &str, why: &'static str) -> PermitMismatch {
        let permit = match self.cascade {
            Some(cascade) => format!("{:?}, after {cascade:?},", self.action),
            None => format!("{:?}", self.action),
        };
        PermitMismatch { permit, write: write.into(), why }
    }
}
