//! Background work: what Byline does when nobody has asked.
//!
//! This crate is internal, and knows nothing of the web app. It is the only part of a running
//! server that holds the system's authority.

mod delivery;
mod director;
pub mod http;
mod indexer;
pub mod model;
mod pace;
mod reconciler;
mod retry;
mod rules;
pub mod runner;
pub mod sandbox;
mod turn;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use byline_access::SystemAuthority;
use byline_workspace::agents::turns::drafts;
use byline_workspace::oversight::configured_rules;
use byline_workspace::{Caller, Result, WorkspaceKey, Workspaces};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

/// How soon this process notices new workspaces, and another's writes if no notification tells it.
const POLL_EVERY: Duration = Duration::from_millis(200);

/// Every workspace's workers.
///
/// Each piece of their work is one transaction, so most can be dropped at any point. Directors and
/// sandboxes are waited for, so that they can give up their leases and hand over.
pub struct Runtime {
    workspaces: Workspaces,
    authority: Arc<SystemAuthority>,
    slots: Arc<director::TurnSlots>,
    host: Arc<sandbox::Host>,
    stop: CancellationToken,
    known: HashSet<WorkspaceKey>,
    dropped: JoinSet<()>,
    awaited: JoinSet<()>,
}

impl Runtime {
    /// When this returns, the workspaces that exist have their configured rules.
    pub async fn start(
        workspaces: Workspaces,
        authority: Arc<SystemAuthority>,
        host: sandbox::Host,
        stop: CancellationToken,
    ) -> Result<Self> {
        drafts::listen_to_peers(&workspaces);
        let mut dropped = JoinSet::new();
        dropped.spawn(sandbox::sweep(host.data.clone()));
        let slots = Arc::new(director::TurnSlots::new(workspaces.settings().max_turns));
        let (host, known, awaited) = (Arc::new(host), HashSet::new(), JoinSet::new());
        let mut runtime =
            Self { workspaces, authority, slots, host, stop, known, dropped, awaited };
        runtime.find_new_workspaces().await.map(|()| runtime)
    }

    pub async fn until_stopped(mut self) {
        while self.stop.run_until_cancelled(tokio::time::sleep(POLL_EVERY)).await.is_some() {
            if let Err(error) = self.find_new_workspaces().await {
                tracing::error!(%error, "cannot list the workspaces");
            }
        }
        self.dropped.shutdown().await;
        self.awaited.join_all().await;
    }

    async fn find_new_workspaces(&mut self) -> Result<()> {
        for workspace in self.workspaces.list().await? {
            if self.workspaces.latest(workspace.1) > 0 && !self.known.contains(&workspace.1) {
                self.configure_rules(&workspace).await?;
                self.start_workers(&workspace);
                self.known.insert(workspace.1);
            }
        }
        Ok(())
    }

    async fn configure_rules(&self, workspace: &(String, WorkspaceKey)) -> Result<()> {
        let system = Caller::system(&self.authority, workspace, "rules");
        for clash in self.workspaces.write(&system, configured_rules::bring_up_to_date).await? {
            tracing::error!(workspace = workspace.0, clash, "a configured rule is left out");
        }
        Ok(())
    }

    /// Not `async`, which would have every worker compiled in the crate that polls it, with less
    /// optimization than this one's.
    fn start_workers(&mut self, workspace: &(String, WorkspaceKey)) {
        let (all, stop) = (|| self.workspaces.clone(), || self.stop.clone());
        let caller = |part| Caller::system(&self.authority, workspace, part);
        for worker in ["director", "rules", "indexer"] {
            self.workspaces.note_position(worker, workspace.1, 0);
        }
        self.dropped.spawn(reconciler::run(all(), caller("reconciler")));
        self.dropped.spawn(indexer::run(all(), caller("indexer")));
        self.dropped.spawn(rules::fire(all(), caller("rules")));
        self.dropped.spawn(rules::step(all(), caller("rules")));
        self.awaited.spawn(director::run(
            all(),
            caller("director"),
            Arc::clone(&self.slots),
            stop(),
        ));
        self.awaited.spawn(sandbox::run(all(), caller("runner"), Arc::clone(&self.host), stop()));
    }
}
