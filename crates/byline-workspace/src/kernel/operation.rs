//! What an operation is handed: its transaction, and the caller as they stand in it.

use std::cell::{Cell, RefCell};
use std::ops::Deref;
use std::rc::Rc;
use std::sync::Arc;

use byline_access::{Actor, Subject, WritePermit};
use byline_core::authority::Authority;
use byline_store::{Grounds, Identified, Placement, Tx, WriteTx, Writer};
use byline_types::Timestamp;
use byline_types::api::Hint;
use byline_types::entry::Fact;
use byline_types::id::{EntryId, PrincipalId, ResourceId, ThreadId};

use crate::kernel::caller::{Caller, CallerKey, Origin};
use crate::kernel::error::{Error, Result};
use crate::kernel::hints::Addressed;
use crate::kernel::identity;
use crate::kernel::preparing::{self, Made, Name, Wanted};
use crate::kernel::shared::Shared;

/// An operation that reads.
pub struct Reading<'t, 'c> {
    pub(crate) tx: &'t Tx<'c>,
    pub(crate) shared: &'t Shared,
    pub(crate) caller: Caller,
    pub(crate) subject: Arc<Subject>,
    pub(crate) subject_grounds: Option<Grounds>,
    /// What its decisions are remembered under, if they are.
    pub(crate) caller_key: Option<CallerKey>,
}

impl<'t, 'c> Reading<'t, 'c> {
    pub(crate) fn new(tx: &'t Tx<'c>, shared: &'t Shared, caller: Caller) -> Result<Self> {
        let (subject, subject_grounds) = identity::subject(tx, shared, &caller)?;
        Ok(Self { subject, subject_grounds, caller_key: caller.key(), tx, shared, caller })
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
        let (key, authority) = (CallerKey::AsIf(member), Authority::whole(member));
        let found =
            self.shared.subjects.grounded(self.tx, Some((self.caller.workspace, key)), || {
                identity::hypothetical(self.tx, &authority, None)?
                    .map(Arc::new)
                    .ok_or(Error::NotFound)
            });
        let (subject, subject_grounds) = match found {
            Err(Error::NotFound) => return Ok(None),
            found => found?,
        };
        let caller = self.caller.clone();
        Ok(Some(Self { subject, subject_grounds, caller_key: Some(key), caller, ..*self }))
    }

    pub fn now(&self) -> Timestamp {
        self.tx.now()
    }

    /// The address that this workspace's pages are under.
    pub(crate) fn home(&self) -> String {
        format!("{}/w/{}", self.shared.settings.public_url, self.caller.slug())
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

pub(crate) type SlowWork = Box<dyn FnOnce(&Reading) -> Result<Made> + Send>;
type Preparations = preparing::Preparations<SlowWork>;

/// An operation that writes.
pub struct Writing<'t, 'c> {
    reading: Reading<'t, 'c>,
    write_tx: WriteTx<'t, 'c>,
    pub(super) preparations: Rc<Preparations>,
    /// They are sent once it has committed.
    pub(super) hints: Rc<RefCell<Vec<Addressed>>>,
    /// The permit that it first wrote with, which also covers remembering its outcome.
    pub(crate) first_permit: RefCell<Option<WritePermit>>,
    /// What a repeat is answered with, where that is not the outcome itself.
    pub(crate) replay: RefCell<Option<String>>,
    /// Whether that answer may quote someone, so that a redaction has to look at it.
    pub(crate) answers_with_words: Cell<bool>,
}

impl<'t, 'c> Deref for Writing<'t, 'c> {
    type Target = Reading<'t, 'c>;

    fn deref(&self) -> &Self::Target {
        &self.reading
    }
}

impl<'t, 'c> Writing<'t, 'c> {
    pub(crate) fn new(write_tx: WriteTx<'t, 'c>, reading: Reading<'t, 'c>) -> Self {
        Self::sharing(write_tx, Preparations::new(&write_tx).into(), reading)
    }

    fn sharing(
        write_tx: WriteTx<'t, 'c>,
        preparations: Rc<Preparations>,
        reading: Reading<'t, 'c>,
    ) -> Self {
        Self {
            reading,
            write_tx,
            preparations,
            hints: Rc::default(),
            first_permit: RefCell::default(),
            replay: RefCell::default(),
            answers_with_words: Cell::new(true),
        }
    }

    /// The same transaction, for another caller.
    pub(crate) fn as_caller(&self, caller: Caller) -> Result<Self> {
        let reading = Reading::new(self.tx, self.shared, caller)?;
        let other = Self::sharing(self.write_tx, Rc::clone(&self.preparations), reading);
        Ok(Self { hints: Rc::clone(&self.hints), ..other })
    }

    /// Tells these people's live readers, if the operation commits.
    pub(crate) fn hint(&self, people: impl IntoIterator<Item = PrincipalId>, hint: &Hint) {
        self.hints.borrow_mut().extend(people.into_iter().map(|id| (Some(id), hint.clone())));
    }

    /// Runs a part of the operation. If it fails, it alone is undone.
    pub(crate) fn attempt<T>(&self, part: impl FnOnce() -> Result<T>) -> Result<Result<T>> {
        Ok(self.write_tx.attempt(part)?)
    }

    /// The result of slow work, which is done on a snapshot that has none of this operation's writes.
    ///
    /// It is done again if a row that governs access has changed under it, if anything has been
    /// redacted since, or if `is_current` says no. Until it is done this fails, and the operation must too.
    pub(crate) fn prepared<T: Send + Sync + 'static>(
        &self,
        name: Name,
        work: impl FnOnce(&Reading) -> Result<T> + Send + 'static,
        is_current: impl FnOnce(&T) -> Result<bool>,
    ) -> Result<Arc<T>> {
        let Preparations { access, done, wanted } = &*self.preparations;
        let holds = |grounds: &Grounds| access.holds(grounds, self.now());
        let outcome = (done.borrow_mut().iter_mut())
            .find(|done| done.name == name && done.grounds.as_ref().is_some_and(holds))
            .map(|done| done.outcome.as_mut().map(|made| Arc::clone(made)).map_err(Option::take));
        match outcome.map(|outcome| outcome.map(Made::downcast::<T>)) {
            Some(Ok(Ok(made))) if is_current(&made)? => return Ok(made),
            Some(Err(Some(error))) => return Err(error),
            _ => {}
        }
        let work: SlowWork = Box::new(|op| Ok(Arc::new(work(op)?)));
        let (caller, erasures) = (self.caller.clone(), access.erasures());
        wanted.borrow_mut().get_or_insert(Wanted { name, caller, work, erasures });
        Err(Error::Internal("an operation went on without the work that it waits for".into()))
    }

    pub(crate) fn is_unprepared(&self) -> bool {
        self.preparations.wanted.borrow().is_some()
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
