//! The handle that every operation goes through.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use byline_core::name;
use byline_store::{Clock, Store, Subscription, WorkspaceKey};
use byline_types::id::Seq;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::kernel::caller::{Caller, Origin};
use crate::kernel::error::{Error, Result};
use crate::kernel::operation::{Reading, Writing};
use crate::kernel::replay;
use crate::kernel::shared::{Settings, Shared};
use crate::kernel::vault::Vault;

/// All the workspaces of one database.
#[derive(Clone)]
pub struct Workspaces {
    pub(crate) store: Arc<Store>,
    pub(crate) shared: Arc<Shared>,
}

impl Workspaces {
    pub fn new(store: Store, vault: Vault, settings: Settings) -> Result<Self> {
        Ok(Self { store: Arc::new(store), shared: Arc::new(Shared::new(vault, settings)?) })
    }

    pub fn clock(&self) -> &Clock {
        self.store.clock()
    }

    /// Whether other servers may be working on the same database.
    pub fn may_be_shared(&self) -> bool {
        self.store.peers().is_some()
    }

    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }

    /// Every workspace, with its slug. It also picks up what other processes have written.
    pub async fn list(&self) -> Result<Vec<(String, WorkspaceKey)>> {
        Ok(self.store.workspaces().await?)
    }

    /// Changes whenever the workspace's log grows.
    pub fn changes(&self, workspace: WorkspaceKey) -> Subscription {
        self.store.wakeups().subscribe(workspace, None)
    }

    /// The `seq` of the latest entry that this process has heard of.
    pub fn latest(&self, workspace: WorkspaceKey) -> i64 {
        self.store.wakeups().latest(workspace).map_or(0, |(seq, _)| seq)
    }

    pub fn note_position(&self, worker: &'static str, workspace: WorkspaceKey, seq: Seq) {
        self.shared.positions.lock().insert((worker, workspace), seq);
    }

    /// Gives a worker a moment to catch up, so that a caller finds what has just been written.
    pub async fn await_worker(&self, worker: &'static str, workspace: WorkspaceKey) {
        let head = self.latest(workspace);
        let waiting = async {
            while self
                .shared
                .positions
                .lock()
                .get(&(worker, workspace))
                .is_some_and(|seq| *seq < head)
            {
                tokio::time::sleep(Duration::from_millis(5)).await;
            }
        };
        let _ = tokio::time::timeout(Duration::from_secs(1), waiting).await;
    }

    /// How many entries each worker has yet to look at, over all workspaces.
    pub fn lags(&self) -> HashMap<&'static str, Seq> {
        let mut lags = HashMap::new();
        for ((worker, workspace), seq) in self.shared.positions.lock().iter() {
            *lags.entry(*worker).or_default() += (self.latest(*workspace) - seq).max(0);
        }
        lags
    }

    pub(crate) async fn find(&self, slug: &str) -> Result<Option<WorkspaceKey>> {
        match name::slug(slug) {
            Ok(slug) => Ok(self.store.find_workspace(slug).await?),
            Err(_) => Ok(None),
        }
    }

    /// Runs an operation that only reads, on one snapshot.
    pub async fn read<T: Send + 'static>(
        &self,
        caller: &Caller,
        operation: impl FnOnce(&Reading) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (shared, who) = (Arc::clone(&self.shared), caller.clone());
        let reading = self
            .store
            .read(caller.workspace, move |tx| operation(&Reading::new(tx, &shared, who)?));
        let outcome = match caller.origin {
            Origin::Credential(id) => self.shared.reads.admit(id, reading).await,
            _ => reading.await,
        };
        self.audited(caller.workspace, outcome).await
    }

    /// Runs an operation that writes. When it returns, all that it wrote is on disk, or none is.
    pub async fn write<T: Send + 'static>(
        &self,
        caller: &Caller,
        operation: impl FnOnce(&Writing) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (shared, who) = (Arc::clone(&self.shared), caller.clone());
        let outcome = self
            .store
            .write(caller.workspace, move |tx| operation(&Writing::new(tx, &shared, who)?));
        self.audited(caller.workspace, outcome.await).await
    }

    /// Like [`Self::write`], but a repeat with the caller's idempotency key gets the first outcome.
    pub async fn write_once<T: Serialize + DeserializeOwned + Send + 'static>(
        &self,
        caller: &Caller,
        operation: impl FnOnce(&Writing) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (shared, who) = (Arc::clone(&self.shared), caller.clone());
        let outcome = self.store.write(caller.workspace, move |tx| {
            replay::once(&Writing::new(tx, &shared, who)?, operation)
        });
        self.audited(caller.workspace, outcome.await.or_else(replay::Undone::into_outcome)).await
    }

    /// Puts a refusal in the audit view before its caller hears of it.
    pub(crate) async fn audited<T>(
        &self,
        workspace: WorkspaceKey,
        outcome: Result<T>,
    ) -> Result<T> {
        if let Some(refusal) = outcome.as_ref().err().and_then(Error::refusal).cloned() {
            metrics::counter!("byline_refusals_total").increment(1);
            self.store.write(workspace, move |tx| tx.record_refusal(&refusal)).await?;
        }
        outcome
    }
}
