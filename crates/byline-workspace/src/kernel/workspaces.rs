//! The handle that every operation goes through.

use std::any::Any;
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
use crate::kernel::replay::{self, Undone};
use crate::kernel::sealing;
use crate::kernel::shared::{Settings, Shared};
use crate::kernel::vault::Vault;

/// How long closing waits for another program to let go of SQLite's write-ahead log.
const CLOSING: Duration = Duration::from_secs(5);

// Operations are boxed, so that the way to the database is compiled once and not for each of them.
type Outcome = Box<dyn Any + Send>;
type BoxedRead = Box<dyn FnOnce(&Reading) -> Result<Outcome> + Send>;
type BoxedWrite = Box<dyn FnOnce(&Writing) -> Result<Outcome, Undone> + Send>;

fn unbox<T: 'static>(outcome: Outcome) -> Result<T> {
    let wrong = |_| Error::Internal("an operation's outcome is of another type".into());
    outcome.downcast().map(|outcome| *outcome).map_err(wrong)
}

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

    /// Fails unless the database answers, can be written to, and has its secrets under this key.
    pub async fn check_ready(&self) -> Result<()> {
        for (_, workspace) in self.list().await? {
            let shared = Arc::clone(&self.shared);
            self.store.read(workspace, move |tx| sealing::check_key(tx, &shared.vault)).await?;
        }
        Ok(self.store.check_writable().await?)
    }

    /// Closes the database for every holder of this handle, and leaves SQLite as one file.
    pub async fn close(self) -> Result<()> {
        let closing = tokio::task::spawn_blocking(move || self.store.close(Some(CLOSING)));
        Ok(closing.await.map_err(|error| Error::Internal(error.to_string()))??)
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
        unbox(self.read_boxed(caller, Box::new(|op| Ok(Box::new(operation(op)?)))).await?)
    }

    /// Runs an operation that writes. When it returns, all that it wrote is on disk, or none is.
    pub async fn write<T: Send + 'static>(
        &self,
        caller: &Caller,
        operation: impl FnOnce(&Writing) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let writing = self.write_boxed(caller, Box::new(|op| Ok(Box::new(operation(op)?))));
        unbox(writing.await?.map_err(|_| Error::Internal("a write was taken for a repeat".into()))?)
    }

    /// Like [`Self::write`], but a repeat with the caller's idempotency key gets the first outcome.
    pub async fn write_once<T: Serialize + DeserializeOwned + Send + 'static>(
        &self,
        caller: &Caller,
        operation: impl FnOnce(&Writing) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let once: BoxedWrite = Box::new(|op| Ok(Box::new(replay::once(op, operation)?)));
        match self.write_boxed(caller, once).await? {
            Ok(outcome) => unbox(outcome),
            Err(first) => Ok(serde_json::from_str(&first)?),
        }
    }

    async fn read_boxed(&self, caller: &Caller, operation: BoxedRead) -> Result<Outcome> {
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

    /// For a repeat, the inner error is the first request's outcome, as JSON.
    async fn write_boxed(
        &self,
        caller: &Caller,
        operation: BoxedWrite,
    ) -> Result<Result<Outcome, String>> {
        let (shared, who) = (Arc::clone(&self.shared), caller.clone());
        let writing = self
            .store
            .write(caller.workspace, move |tx| operation(&Writing::new(tx, &shared, who)?));
        let outcome = match writing.await {
            Ok(outcome) => Ok(Ok(outcome)),
            Err(Undone::Repeat(first)) => Ok(Err(first)),
            Err(Undone::Failed(error)) => Err(error),
        };
        self.audited(caller.workspace, outcome).await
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
