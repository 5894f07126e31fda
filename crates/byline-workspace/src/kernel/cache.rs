//! Caches whose values last only as long as the access that they were worked out under.

use std::hash::Hash;

use byline_access::{Permit, Refusal};
use byline_store::AccessVersion;
use byline_types::Timestamp;

use crate::kernel::error::Result;

/// A cache whose values last while the access version stands and no expiry has passed.
pub(crate) struct AccessCache<K, V>(
    quick_cache::sync::Cache<K, (V, AccessVersion, Option<Timestamp>)>,
);

impl<K: Eq + Hash, V: Clone> AccessCache<K, V> {
    pub(crate) fn new(capacity: usize) -> Self {
        Self(quick_cache::sync::Cache::new(capacity))
    }

    pub(crate) fn get(&self, key: &K, access: Option<AccessVersion>, now: Timestamp) -> Option<V> {
        let (value, version, until) = self.0.get(key)?;
        (Some(version) == access && until.is_none_or(|until| now < until)).then_some(value)
    }

    pub(crate) fn insert(
        &self,
        key: K,
        value: V,
        access: Option<AccessVersion>,
        until: Option<Timestamp>,
    ) {
        if let Some(version) = access {
            self.0.insert(key, (value, version, until));
        }
    }
}

#[derive(Clone)]
pub(crate) struct Decision<A> {
    pub answer: Result<Permit<A>, Box<Refusal>>,
    pub until: Option<Timestamp>,
}
