//! Background work: what Byline does when nobody has asked.
//!
//! This crate is internal, and knows nothing of the web app. It is the only part of a running
//! server that holds the system's authority.

pub mod connector;
mod delivery;
mod director;
pub mod http;
mod indexer;
pub mod model;
mod pace;
mod pruner;
mod reconciler;
mod retry;
mod rules;
pub mod runner;
pub mod sandbox;
mod scheduler;
mod sweeper;
mod turn;
mod worker;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use byline_access::SystemAuthority;
use byline_workspace::agents::turns::drafts;
use byline_workspace::conversation::presence;
use byline_workspace::oversight::configured_rules;
use byline_workspace::positions::{DIRECTOR, INDEXER, RULES};
use byline_workspace::{Caller, Result, WorkspaceKey, Workspaces};
use futures_util::future::BoxFuture;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::director::Director;
use crate::indexer::Indexer;
use crate::pruner::Pruner;
use crate::reconciler::Reconciler;
use crate::rules::{Firer, Stepper};
use crate::sandbox::{Eraser, Launcher};
use crate::scheduler::Scheduler;
use crate::sweeper::Sweeper;
use crate::worker::Tasks;

/// How soon this process notices new workspaces, and another's writes if no notification tells it.
const POLL_EVERY: Duration = Duration::from_millis(200);

/// Every workspace's workers.
pub struct Runtime {
    finder: Finder,
    scheduler: Scheduler,
    room_for_turns: Arc<Semaphore>,
    host: Arc<sandbox::Host>,
    stop: CancellationToken,
    _sweeping: AbortOnDropHandle<()>,
}

/// Looks for workspaces, and for what other processes have written to them.
#[derive(Clone)]
struct Finder {
    workspaces: Workspaces,
    authority: Arc<SystemAuthority>,
    known: HashSet<WorkspaceKey>,
}

impl Finder {
    /// Gives the new ones, once they have their configured rules.
    async fn find(&mut self) -> Result<Vec<(String, WorkspaceKey)>> {
        let mut new = self.workspaces.list().await?;
        new.retain(|(_, key)| self.workspaces.latest(*key) > 0 && !self.known.contains(key));
        for workspace in &new {
            let system = Caller::system(&self.authority, workspace, RULES);
            for clash in self.workspaces.write(&system, configured_rules::bring_up_to_date).await? {
                tracing::error!(workspace = workspace.0, clash, "a configured rule is left out");
            }
        }
        self.known.extend(new.iter().map(|(_, key)| key));
        Ok(new)
    }

    async fn next_found(mut self) -> (Self, Vec<(String, WorkspaceKey)>) {
        loop {
            tokio::time::sleep(POLL_EVERY).await;
            match self.find().await {
                Ok(new) if new.is_empty() => {}
                Ok(new) => return (self, new),
                Err(error) => tracing::error!(%error, "cannot list the workspaces"),
            }
        }
    }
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
        presence::listen_to_peers(&workspaces);
        let mut runtime = Self {
            scheduler: Scheduler::new(workspaces.clone()),
            room_for_turns: Semaphore::new(workspaces.settings().max_turns).into(),
            finder: Finder { workspaces, authority, known: HashSet::new() },
            _sweeping: AbortOnDropHandle::new(tokio::spawn(sandbox::sweep(host.data.clone()))),
            host: host.into(),
            stop,
        };
        runtime.finder.find().await?.iter().for_each(|workspace| runtime.add_workers(workspace));
        Ok(runtime)
    }

    /// It is boxed, or every worker would be compiled in the crate that polls it, with less
    /// optimization than this one's.
    pub fn until_stopped(mut self) -> BoxFuture<'static, ()> {
        Box::pin(async move {
            let mut finding = Box::pin(self.finder.clone().next_found());
            loop {
                tokio::select! {
                    () = self.scheduler.turn() => {}
                    (finder, new) = &mut finding => {
                        new.iter().for_each(|workspace| self.add_workers(workspace));
                        finding.set(finder.next_found());
                    }
                    () = self.stop.cancelled() => break,
                }
            }
            self.scheduler.leave().await;
        })
    }

    fn add_workers(&mut self, workspace: &(String, WorkspaceKey)) {
        let Self { finder: Finder { workspaces, authority, .. }, scheduler, host, stop, .. } = self;
        let (key, all) = (workspace.1, || workspaces.clone());
        let system = |part| Caller::system(authority, workspace, part);
        for worker in [DIRECTOR, RULES, INDEXER] {
            workspaces.positions().note(worker, key, 0);
        }
        let (room, now) = (Arc::clone(&self.room_for_turns), workspaces.clock().now());
        scheduler.add(key, |alarm| Director::new(all(), system(DIRECTOR), room, Tasks::new(alarm)));
        scheduler.add(key, |_| Firer { workspaces: all(), system: system(RULES), seen: 0 });
        scheduler.add(key, |alarm| Stepper {
            workspaces: all(),
            system: system(RULES),
            tasks: Tasks::new(alarm),
            under_way: HashMap::new(),
        });
        scheduler.add(key, |_| Indexer { workspaces: all(), system: system(INDEXER), head: 0 });
        scheduler.add(key, |_| Reconciler {
            workspaces: all(),
            system: system("reconciler"),
            listening_since: now,
        });
        scheduler.add(key, |_| Pruner {
            workspaces: all(),
            system: system("reconciler"),
            has_waited: false,
        });
        scheduler.add(key, |_| Sweeper {
            workspaces: all(),
            system: system("reconciler"),
            rests_until: Instant::now(),
        });
        scheduler.add(key, |_| Eraser {
            workspaces: all(),
            system: system("runner"),
            host: Arc::clone(host),
        });
        scheduler.add(key, |alarm| Launcher {
            workspaces: all(),
            system: system("runner"),
            host: Arc::clone(host),
            stop: stop.clone(),
            jobs: Tasks::new(alarm),
        });
    }
}
