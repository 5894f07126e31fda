//! Keeps slow work off the committer, which every write waits for.
//!
//! An operation that comes to such work is undone, the work is done on a snapshot, and the operation
//! is run again from its start. So its rights are checked in the transaction that commits.

use std::any::Any;
use std::cell::RefCell;
use std::sync::Arc;

use byline_store::{AccessState, Grounds, Tx};
use byline_types::api::Version;
use byline_types::id::ResourceId;

use crate::kernel::caller::Caller;
use crate::kernel::error::{Error, Result};

pub(crate) type Made = Arc<dyn Any + Send + Sync>;

/// Names a piece of work within its operation.
#[derive(Clone, PartialEq)]
pub(crate) struct Name {
    pub what: String,
    /// What its input was read from, if that may differ the next time that the operation runs.
    version: Option<Version>,
    /// The writes that prepare something for one resource take turns, since each would put the
    /// others' work out of date.
    pub resource: Option<ResourceId>,
    /// So do a workspace's redactions.
    pub erases: bool,
}

impl Name {
    pub(crate) fn of(what: impl Into<String>) -> Self {
        Self { what: what.into(), version: None, resource: None, erases: false }
    }

    pub(crate) fn erasing(what: impl Into<String>) -> Self {
        Self { erases: true, ..Self::of(what) }
    }

    pub(crate) fn at(self, version: Version) -> Self {
        Self { version: Some(version), ..self }
    }

    pub(crate) fn changing(self, resource: Option<impl Into<ResourceId>>) -> Self {
        Self { resource: resource.map(Into::into), ..self }
    }
}

/// Work that has been done on a snapshot.
pub(crate) struct Prepared {
    pub name: Name,
    /// A failure is the operation's to report, once it has checked its rights again.
    pub outcome: Result<Made, Option<Error>>,
    pub grounds: Option<Grounds>,
}

/// Work that an operation waits for.
pub(crate) struct Wanted<Work> {
    pub name: Name,
    pub caller: Caller,
    pub work: Work,
    /// As of when the operation read the work's input. A redaction since then may be of that input.
    pub erasures: i64,
}

/// One run of an operation.
pub(crate) struct Preparations<Work> {
    /// As it was before the operation wrote anything.
    pub access: Arc<AccessState>,
    pub done: RefCell<Vec<Prepared>>,
    pub wanted: RefCell<Option<Wanted<Work>>>,
}

impl<Work> Preparations<Work> {
    pub(crate) fn new(tx: &Tx) -> Self {
        Self { access: tx.access(), done: RefCell::default(), wanted: RefCell::default() }
    }
}
