//! The handle that every operation goes through.

use std::collections::HashMap;
use std::net::IpAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use byline_access::{Action, Gate, Subject};
use byline_core::hash_chain::Hash;
use byline_core::mask::Mask;
use byline_core::name;
use byline_store::{Clock, Store, Subscription, WorkspaceKey};
use byline_types::entry::ViaKind;
use byline_types::id::{CredentialId, GuardrailId, PrincipalId, ResourceId, Seq, ThreadId};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;

use crate::access::{AccessCache, Decision};
use crate::caller::{CallerKey, Origin};
use crate::rules::library::RuleCache;
use crate::throttle::Throttle;
use crate::turns::drafts::Drafts;
use crate::turnstile::ReadLimiter;
use crate::{Caller, Error, Reading, Result, Vault, Writing, replay};

/// The operator's settings that operations need.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Where people reach this server, with no slash at the end.
    pub public_url: String,
    /// Requests a second for each credential. 0 is no limit.
    pub rate_limit: u32,
    /// How long a run may be silent.
    pub stuck_after: Duration,
    /// How many hosted bots' turns this process runs at once.
    pub max_turns: usize,
    /// The texts of the configured rules.
    pub rules: Vec<String>,
    /// The folders under which an environment may mount.
    pub mount_roots: Vec<PathBuf>,
}

/// What operations share, whichever thread they run on.
pub(crate) struct Shared {
    pub settings: Settings,
    pub gate: Gate,
    /// Gates with guardrails, by the ids of those guardrails.
    pub gates: quick_cache::sync::Cache<Vec<GuardrailId>, Gate>,
    pub gate_of: AccessCache<WorkspaceKey, Gate>,
    pub vault: Vault,
    /// For one principal, or with `None` for all that the workspace holds.
    pub masks: AccessCache<(WorkspaceKey, Option<PrincipalId>), Arc<Mask>>,
    pub drafts: Drafts,
    pub library: RuleCache,
    /// Whether each thread belongs to a sandbox run, which never changes.
    pub sandbox_threads: quick_cache::sync::Cache<ThreadId, bool>,
    /// How far each of this process's workers has followed each log.
    pub positions: Mutex<HashMap<(&'static str, WorkspaceKey), Seq>>,
    pub tokens: quick_cache::sync::Cache<Hash, (Caller, CredentialId, ViaKind)>,
    pub subjects: AccessCache<(WorkspaceKey, CallerKey), Arc<Subject>>,
    pub decisions: AccessCache<(WorkspaceKey, CallerKey, Action, Option<ResourceId>), Decision>,
    pub requests: Option<Throttle<ResourceId>>,
    pub reads: ReadLimiter,
    pub guesses_by_name: Throttle<(WorkspaceKey, Hash)>,
    pub guesses_by_address: Throttle<IpAddr>,
    /// Each argon2 hash takes 19 MiB and a core, so only a few run at once.
    pub hashing: Arc<Semaphore>,
}

/// All the workspaces of one database.
#[derive(Clone)]
pub struct Workspaces {
    pub(crate) store: Arc<Store>,
    pub(crate) shared: Arc<Shared>,
}

impl Workspaces {
    pub fn new(store: Store, vault: Vault, settings: Settings) -> Result<Self> {
        let per_second = settings.rate_limit;
        let shared = Shared {
            gate: Gate::new()?,
            vault,
            masks: AccessCache::new(4096),
            drafts: Drafts::shared_with(store.peers()),
            library: RuleCache::default(),
            sandbox_threads: quick_cache::sync::Cache::new(20_000),
            positions: Mutex::default(),
            gates: quick_cache::sync::Cache::new(256),
            gate_of: AccessCache::new(1024),
            tokens: quick_cache::sync::Cache::new(20_000),
            subjects: AccessCache::new(20_000),
            decisions: AccessCache::new(50_000),
            requests: (per_second > 0).then(|| Throttle::new(per_second, Duration::from_secs(1))),
            reads: ReadLimiter::default(),
            guesses_by_name: Throttle::new(5, Duration::from_secs(5 * 60)),
            guesses_by_address: Throttle::new(50, Duration::from_secs(5 * 60)),
            hashing: Arc::new(Semaphore::new(2)),
            settings,
        };
        Ok(Self { store: Arc::new(store), shared: Arc::new(shared) })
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
