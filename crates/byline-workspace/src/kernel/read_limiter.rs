//! Shares the threads that read among the members, however many keys each has.

use std::sync::Arc;

use byline_store::MOST_READERS;
use byline_types::id::PrincipalId;
use tokio::sync::Semaphore;

use crate::kernel::lanes::{Lanes, Place};

/// Of each sort.
const FOR_A_MEMBER: usize = 2;
const FOR_MESSAGES: usize = 4;
const FOR_THE_WORKERS: usize = 3;
/// For the search index, signing in and the checks of health.
const KEPT_FREE: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Sort {
    /// A page of entries. These take little time, so they wait for no other sort.
    Messages,
    Other,
}

pub(crate) struct ReadLimiter {
    lanes: Lanes<(PrincipalId, Sort)>,
    messages: Arc<Semaphore>,
    others: Arc<Semaphore>,
    workers: Arc<Semaphore>,
}

impl Default for ReadLimiter {
    fn default() -> Self {
        Self {
            lanes: Lanes::new(FOR_A_MEMBER),
            messages: Semaphore::new(FOR_MESSAGES).into(),
            others: Semaphore::new(MOST_READERS - FOR_MESSAGES - FOR_THE_WORKERS - KEPT_FREE)
                .into(),
            workers: Semaphore::new(FOR_THE_WORKERS).into(),
        }
    }
}

impl ReadLimiter {
    /// Waits until a read may run, for a member or else for Byline itself.
    pub(crate) async fn admit(&self, member: Option<PrincipalId>, sort: Sort) -> [Place; 2] {
        let (lane, pool) = match (member, sort) {
            (None, _) => (None, &self.workers),
            (Some(member), Sort::Messages) => {
                (self.lanes.enter((member, sort)).await, &self.messages)
            }
            (Some(member), Sort::Other) => (self.lanes.enter((member, sort)).await, &self.others),
        };
        [lane, Arc::clone(pool).acquire_owned().await.ok()]
    }
}
