//! What operations share, whichever thread they run on.

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use byline_access::{Action, Gate, Owned, ReadAction, Subject, WriteAction};
use byline_core::hash_chain::Hash;
use byline_core::mask::Mask;
use byline_store::WorkspaceKey;
use byline_types::entry::ViaKind;
use byline_types::id::{CredentialId, GuardrailId, PrincipalId, ResourceId};
use parking_lot::Mutex;

use crate::kernel::cache::{AccessCache, Decision};
use crate::kernel::caller::{Caller, CallerKey};
use crate::kernel::error::Result;
use crate::kernel::hints::Hints;
use crate::kernel::lanes::Lanes;
use crate::kernel::positions::Positions;
use crate::kernel::read_limiter::ReadLimiter;
use crate::kernel::throttle::Throttle;
use crate::kernel::vault::Vault;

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
    /// How many connections this process serves at once.
    pub max_connections: usize,
    /// How many keys a member and their outside bots may hold.
    pub max_keys: u32,
    /// How many MiB of files they may have attached.
    pub max_files_mib: u32,
    /// The texts of the configured rules.
    pub rules: Vec<String>,
    /// The folders under which an environment may mount.
    pub mount_roots: Vec<PathBuf>,
}

/// What a principal's mask is for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Masking {
    Stored,
    Work,
    Personal,
}

pub(crate) struct Shared {
    pub settings: Settings,
    pub gate: Gate,
    /// Gates with guardrails, by the ids of those guardrails.
    pub gates: quick_cache::sync::Cache<Vec<GuardrailId>, Gate>,
    pub gate_of: AccessCache<WorkspaceKey, Gate>,
    pub vault: Vault,
    pub masks: AccessCache<(WorkspaceKey, PrincipalId, Masking), Arc<Mask>>,
    pub positions: Positions,
    pub hints: Hints,
    pub tokens: quick_cache::sync::Cache<Hash, (Caller, CredentialId, ViaKind)>,
    pub subjects: AccessCache<(WorkspaceKey, CallerKey), Arc<Subject>>,
    read_decisions: DecisionCache<ReadAction>,
    write_decisions: DecisionCache<WriteAction>,
    pub requests: Option<Throttle<ResourceId>>,
    pub reads: ReadLimiter,
    /// Each member's live reads, which hold a connection each.
    pub live_reads: Lanes<PrincipalId>,
    /// Each member's writes that are large.
    pub large_writes: Lanes<Option<PrincipalId>>,
    /// The writes that prepare something for each resource.
    pub preparing: Lanes<ResourceId>,
    /// Each workspace's redactions.
    pub erasing: Lanes<WorkspaceKey>,
    extensions: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

impl Shared {
    pub(crate) fn new(vault: Vault, settings: Settings) -> Result<Self> {
        let per_second = settings.rate_limit;
        Ok(Self {
            gate: Gate::new()?,
            gates: quick_cache::sync::Cache::new(256),
            gate_of: AccessCache::new(1024),
            vault,
            masks: AccessCache::new(4096),
            positions: Positions::default(),
            hints: Hints::default(),
            tokens: quick_cache::sync::Cache::new(20_000),
            subjects: AccessCache::new(20_000),
            read_decisions: AccessCache::new(100_000),
            write_decisions: AccessCache::new(20_000),
            requests: (per_second > 0).then(|| Throttle::new(per_second, Duration::from_secs(1))),
            reads: ReadLimiter::default(),
            live_reads: Lanes::new(settings.max_connections - settings.max_connections / 4),
            large_writes: Lanes::new(1),
            preparing: Lanes::new(1),
            erasing: Lanes::new(1),
            extensions: Mutex::default(),
            settings,
        })
    }

    /// A higher layer's own state, such as a cache. There is one of each type, made on first use.
    pub(crate) fn extension<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let mut extensions = self.extensions.lock();
        extensions.iter().find_map(|one| Arc::clone(one).downcast().ok()).unwrap_or_else(|| {
            let made = Arc::new(T::default());
            extensions.push(made.clone());
            made
        })
    }
}

type Asked<A> = (WorkspaceKey, CallerKey, A, Option<ResourceId>, Option<(Owned, PrincipalId)>);
type DecisionCache<A> = AccessCache<Asked<A>, Decision<A>>;

/// A sort of action that operations ask the gate about.
pub(crate) trait GateAction: Copy + Eq + std::hash::Hash + Into<Action> {
    fn decisions(shared: &Shared) -> &DecisionCache<Self>;
}

impl GateAction for ReadAction {
    fn decisions(shared: &Shared) -> &DecisionCache<Self> {
        &shared.read_decisions
    }
}

impl GateAction for WriteAction {
    fn decisions(shared: &Shared) -> &DecisionCache<Self> {
        &shared.write_decisions
    }
}
