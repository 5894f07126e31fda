//! What an operation is handed: its transaction, and the caller as they stand in it.

use std::cell::RefCell;
use std::ops::Deref;
use std::sync::Arc;

use byline_access::{Actor, Subject, WritePermit};
use byline_store::{Identified, Placement, Tx, WriteTx, Writer};
use byline_types::Timestamp;
use byline_types::entry::Fact;
use byline_types::id::{EntryId, PrincipalId, ResourceId, ThreadId};

use crate::kernel::caller::{Caller, CallerKey, Origin};
use crate::kernel::error::{Error, Result};
use crate::kernel::identity;
use crate::kernel::shared::Shared;

/// An operation that reads.
pub struct Reading<'t, 'c> {
    pub(crate) tx: &'t Tx<'c>,
    pub(crate) shared: &'t Shared,
    pub(crate) caller: Caller,
    pub(crate) subject: Arc<Subject>,
    /// None where the subject is not the caller's own, so that its decisions are not remembered.
    pub(crate) caller_key: Option<CallerKey>,
}

impl<'t, 'c> Reading<'t, 'c> {
    pub(crate) fn new(tx: &'t Tx<'c>, shared: &'t Shared, caller: Caller) -> Result<Self> {
        let subject = identity::subject(tx, shared, &caller)?;
        Ok(Self { subject, caller_key: caller.key(), tx, shared, caller })
    }

    /// The same snapshot, for another caller.
    pub(crate) fn read_as(&self, origin: Origin) -> Result<Self> {
        Self::new(self.tx, self.shared, self.caller.becoming(origin, None))
    }

    /// The same snapshot as a member would see it, for the system to decide what concerns them.
    pub(crate) fn as_if(&self, member: PrincipalId) -> Result<Option<Self>> {
        if !matches!(self.caller.origin, Origin::System { .. }) {
            return Err(Error::Internal("only the system looks through another's eyes".into()));
        }
        let subject = identity::hypothetical(
            self.tx,
            &byline_core::authority::Authority::whole(member),
            None,
        )?;
        Ok(subject.map(|subject| Self {
            subject: Arc::new(subject),
            caller_key: None,
            caller: self.caller.clone(),
            ..*self
        }))
    }

    pub fn now(&self) -> Timestamp {
        self.tx.now()
    }

    /// Whose rights this operation uses.
    pub(crate) fn principal(&self) -> &Actor {
        self.subject.principal()
    }

    /// Who this operation's writes are by.
    pub(crate) fn author(&self) -> PrincipalId {
        self.subject.author().id
    }

    /// A row that the caller named.
    pub(crate) fn find<R: Identified>(&self, id: R::Id) -> Result<R> {
        self.tx.get(id)?.ok_or(Error::NotFound)
    }

    /// Refuses an expiry that has already passed, which is a mistake and not a wish.
    pub(crate) fn check_future(&self, expires_at: Option<Timestamp>) -> Result<()> {
        match expires_at {
            Some(at) if at <= self.now() => {
                Err(Error::invalid(format!("expiresAt, {at}, is in the past")))
            }
            _ => Ok(()),
        }
    }
}

/// An operation that writes.
pub struct Writing<'t, 'c> {
    reading: Reading<'t, 'c>,
    write_tx: WriteTx<'t, 'c>,
    /// The permit that it first wrote with, which also covers remembering its outcome.
    pub(crate) first_permit: RefCell<Option<WritePermit>>,
    /// What a repeat is answered with, where that is not the outcome itself.
    pub(crate) replay: RefCell<Option<String>>,
}

impl<'t, 'c> Deref for Writing<'t, 'c> {
    type Target = Reading<'t, 'c>;

    fn deref(&self) -> &Self::Target {
        &self.reading
    }
}

impl<'t, 'c> Writing<'t, 'c> {
    pub(crate) fn new(tx: WriteTx<'t, 'c>, shared: &'t Shared, caller: Caller) -> Result<Self> {
        Ok(Self::from_parts(tx, Reading::new(tx.for_reading(), shared, caller)?))
    }

    pub(crate) fn from_parts(write_tx: WriteTx<'t, 'c>, reading: Reading<'t, 'c>) -> Self {
        Self { reading, write_tx, first_permit: RefCell::default(), replay: RefCell::default() }
    }

    /// The same transaction, for another caller.
    pub(crate) fn as_caller(&self, caller: Caller) -> Result<Self> {
        Self::new(self.write_tx, self.shared, caller)
    }

    pub(crate) fn with<'p>(&'p self, permit: &'p WritePermit) -> Writer<'p, 'c> {
        self.first_permit.borrow_mut().get_or_insert_with(|| permit.clone());
        self.write_tx.writer(permit)
    }

    /// Logs a fact about something, for those who can see that thing.
    pub(crate) fn log(
        &self,
        permit: &WritePermit,
        about: impl Into<ResourceId>,
        fact: Fact,
    ) -> Result<EntryId> {
        self.log_at(permit, None, Some(about.into()), fact)
    }

    /// Logs a fact in a thread, for those who can read it.
    pub(crate) fn announce(
        &self,
        permit: &WritePermit,
        thread: ThreadId,
        fact: Fact,
    ) -> Result<EntryId> {
        self.log_at(permit, Some(thread), None, fact)
    }

    pub(crate) fn log_at(
        &self,
        permit: &WritePermit,
        thread: Option<ThreadId>,
        about: Option<ResourceId>,
        fact: Fact,
    ) -> Result<EntryId> {
        let placement = Placement { thread, about, cause: self.caller.cause };
        Ok(self.with(permit).append(placement, fact.into())?.0)
    }
}
