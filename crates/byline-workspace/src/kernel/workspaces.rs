//! The handle that every operation goes through.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use byline_core::name;
use byline_store::{Budget, Clock, Recent, Store, Subscription, WorkspaceKey};
use byline_types::id::Seq;

use crate::kernel::caller::Caller;
use crate::kernel::error::{Error, Result};
use crate::kernel::operation::Reading;
use crate::kernel::positions::Positions;
use crate::kernel::read_limiter::Sort;
use crate::kernel::sealing;
use crate::kernel::shared::{Settings, Shared};
use crate::kernel::vault::Vault;

/// How long one read for a member may take.
const READING: Duration = Duration::from_secs(20);
/// How long closing waits for another program to let go of SQLite's write-ahead log.
const CLOSING: Duration = Duration::from_secs(5);

// Operations are boxed, so that the way to the database is compiled once and not for each of them.
pub(super) type Outcome = Box<dyn Any + Send>;
type BoxedRead = Box<dyn FnOnce(&Reading) -> Result<Outcome> + Send>;

pub(super) fn unbox<T: 'static>(outcome: Outcome) -> Result<T> {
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
            let check = move |tx: &byline_store::Tx| sealing::check_key(tx, &shared.vault);
            self.store.read(workspace, Budget::default(), check).await?;
        }
        Ok(self.store.check_writable().await?)
    }

    /// Closes the database for every holder of this handle, and leaves SQLite as one file.
    pub async fn close(self) -> Result<()> {
        let closing = tokio::task::spawn_blocking(move || self.store.close(Some(CLOSING)));
        Ok(closing.await.map_err(|error| Error::Internal(error.to_string()))??)
    }

    /// What this process has heard of a workspace.
    pub fn recent(&self, workspace: WorkspaceKey) -> Arc<Recent> {
        self.store.recent(workspace)
    }

    /// Changes whenever the workspace's log grows.
    pub fn changes(&self, workspace: WorkspaceKey) -> Subscription {
        self.recent(workspace).subscribe(None)
    }

    /// The `seq` of the latest entry that this process has heard of.
    pub fn latest(&self, workspace: WorkspaceKey) -> Seq {
        self.recent(workspace).head()
    }

    pub fn positions(&self) -> &Positions {
        &self.shared.positions
    }

    /// Gives a worker a moment to catch up, so that a caller finds what has just been written.
    pub async fn await_worker(&self, worker: &'static str, workspace: WorkspaceKey) {
        let head = self.latest(workspace);
        self.positions().wait_for((worker, workspace), head, Duration::from_secs(1)).await;
    }

    /// How many entries each worker has yet to look at, over all workspaces.
    pub fn lags(&self) -> HashMap<&'static str, Seq> {
        let mut lags = HashMap::new();
        for ((worker, workspace), seq) in self.positions().all() {
            *lags.entry(worker).or_default() += (self.latest(workspace) - seq).max(0);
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
        self.read_as_sort(caller, Sort::Other, operation).await
    }

    /// The same, for one that reads no more than a page of entries.
    pub async fn read_messages<T: Send + 'static>(
        &self,
        caller: &Caller,
        operation: impl FnOnce(&Reading) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.read_as_sort(caller, Sort::Messages, operation).await
    }

    async fn read_as_sort<T: Send + 'static>(
        &self,
        caller: &Caller,
        sort: Sort,
        operation: impl FnOnce(&Reading) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let operation: BoxedRead = Box::new(|op| Ok(Box::new(operation(op)?)));
        let outcome = Box::pin(self.read_boxed(caller, (sort, READING), operation)).await;
        unbox(self.audited(caller.workspace, outcome).await?)
    }

    pub(super) async fn read_boxed(
        &self,
        caller: &Caller,
        (sort, time): (Sort, Duration),
        operation: BoxedRead,
    ) -> Result<Outcome> {
        let (shared, who) = (Arc::clone(&self.shared), caller.clone());
        let places = self.shared.reads.admit(caller.member, sort).await;
        let budget = caller.member.map(|_| Budget::of(time)).unwrap_or_default();
        // A result may be megabytes, so its place is held until it has been taken. If the caller
        // goes, the place is held until the work has noticed.
        let reading = self.store.read(caller.workspace, budget, move |tx| -> Result<_> {
            Ok((operation(&Reading::new(tx, &shared, who)?)?, places))
        });
        Ok(reading.await?.0)
    }

    /// Puts a refusal in the audit view before its caller hears of it.
    pub(crate) async fn audited<T>(
        &self,
        workspace: WorkspaceKey,
        outcome: Result<T>,
    ) -> Result<T> {
        if let Some(refusal) = outcome.as_ref().err().and_then(Error::refusal).cloned() {
            metrics::counter!("byline_refusals_total").increment(1);
            Box::pin(self.store.write(workspace, None, move |tx| tx.record_refusal(&refusal)))
                .await?;
        }
        outcome
    }
}
