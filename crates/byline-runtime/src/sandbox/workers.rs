//! Starts the sandbox runs that wait, and removes the work folders of redacted ones.

use std::sync::Arc;
use std::time::Duration;

use byline_workspace::agents::sandboxes::launch;
use byline_workspace::{Caller, Result, Workspaces};
use futures_util::future::BoxFuture;
use tokio_util::sync::CancellationToken;

use super::host::Host;
use super::{folders, job};
use crate::worker::{ListensTo, Next, Tasks, Worker};

const ERASE_EVERY: Duration = Duration::from_secs(2);

pub(crate) struct Launcher {
    pub workspaces: Workspaces,
    pub system: Caller,
    pub host: Arc<Host>,
    pub stop: CancellationToken,
    pub jobs: Tasks,
}

impl Worker for Launcher {
    fn name() -> &'static str {
        "runner"
    }

    fn listens() -> ListensTo {
        ListensTo::News
    }

    fn step(&mut self) -> BoxFuture<'_, Result<Next>> {
        Box::pin(self.launch_next())
    }

    /// Each job hands its run over.
    fn leave(self: Box<Self>) -> BoxFuture<'static, ()> {
        Box::pin(async move { drop(self.jobs.running.join_all().await) })
    }
}

impl Launcher {
    async fn launch_next(&mut self) -> Result<Next> {
        let Self { workspaces, system, host, stop, jobs } = self;
        let id = match workspaces.read(system, launch::next_waiting).await? {
            Some((due, id)) if due <= workspaces.clock().now() => id,
            later => return Ok(Next::At(later.map(|(due, _)| due))),
        };
        let room = Arc::clone(&host.permits).acquire_owned();
        let Some(permit) = stop.run_until_cancelled(room).await else { return Ok(Next::At(None)) };
        if let Some(claim) = workspaces.write(system, move |op| launch::claim(op, id)).await? {
            let (workspaces, system, host, stop) =
                (workspaces.clone(), system.clone(), Arc::clone(host), stop.clone());
            jobs.spawn(async move {
                if let Err(error) = job::supervise(workspaces, system, &host, claim, stop).await {
                    tracing::error!(%error, run = %id, "a run was not handed over, and will be once its lease expires");
                }
                drop(permit);
            });
        }
        Ok(Next::Now)
    }
}

/// It looks again and again, since a run that is being stopped may still write to its folder.
pub(crate) struct Eraser {
    pub workspaces: Workspaces,
    pub system: Caller,
    pub host: Arc<Host>,
}

impl Worker for Eraser {
    fn name() -> &'static str {
        "eraser"
    }

    fn listens() -> ListensTo {
        ListensTo::Nothing
    }

    fn step(&mut self) -> BoxFuture<'_, Result<Next>> {
        Box::pin(async {
            for run in self.workspaces.read(&self.system, launch::erased_folders).await? {
                let removing =
                    async { folders::remove(&folders::of_run(&self.host.data, run)?).await };
                if let Err(error) = removing.await {
                    tracing::warn!(%error, %run, "a redacted run's work folder cannot be removed");
                }
            }
            Ok(Next::After(ERASE_EVERY))
        })
    }
}
