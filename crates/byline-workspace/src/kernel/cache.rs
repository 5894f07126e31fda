//! Caches whose values last until a row that they were worked out from changes, or an expiry passes.

use std::hash::Hash;

use byline_access::{Permit, Refusal};
use byline_store::{AccessState, Grounds, Tx};
use byline_types::Timestamp;

use crate::kernel::error::Result;

pub(crate) type Decision<A> = Result<Permit<A>, Box<Refusal>>;

/// A value, and what it rests on. With no grounds, it may already be out of date.
pub(crate) type Grounded<V> = (V, Option<Grounds>);

pub(crate) struct AccessCache<K, V>(quick_cache::sync::Cache<K, (V, Grounds)>);

impl<K: Eq + Hash, V: Clone> AccessCache<K, V> {
    pub(crate) fn new(capacity: usize) -> Self {
        Self(quick_cache::sync::Cache::new(capacity))
    }

    /// The value, if it is known, for a caller that has no transaction.
    pub(crate) fn peek(
        &self,
        key: &K,
        access: &AccessState,
        now: Timestamp,
    ) -> Option<(V, Grounds)> {
        self.0.get(key).filter(|(_, grounds)| access.holds(grounds, now))
    }

    /// `work` may read only tables that govern access, and what never changes.
    pub(crate) fn get(&self, tx: &Tx, key: K, work: impl FnOnce() -> Result<V>) -> Result<V> {
        Ok(self.grounded(tx, Some(key), work)?.0)
    }

    /// With no key, the value is worked out afresh.
    pub(crate) fn grounded(
        &self,
        tx: &Tx,
        key: Option<K>,
        work: impl FnOnce() -> Result<V>,
    ) -> Result<Grounded<V>> {
        let known = key.as_ref().and_then(|key| self.0.get(key));
        if let Some((value, grounds)) = known.filter(|(_, grounds)| tx.rest_on(grounds)) {
            return Ok((value, Some(grounds)));
        }
        let (value, grounds) = tx.recording(work);
        let value = value?;
        if let Some((key, grounds)) = key.zip(grounds.clone()) {
            self.0.insert(key, (value.clone(), grounds));
        }
        Ok((value, grounds))
    }
}
