//! Sandbox runs: claims those that wait, as far as there is room, and sees each to its handover.

mod bubblewrap;
mod disk;
mod error_response;
mod folders;
mod gateway;
mod git;
mod host;
pub mod init;
mod job;
mod patch;
mod paths;
mod pi_settings;
mod provider_reach;
mod proxy;
mod signatures;
mod variables;
mod work;

use std::sync::Arc;

use byline_workspace::agents::sandboxes::launch;
use byline_workspace::{Caller, Result, Workspaces};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::pace::Pace;
use crate::retry::Retry;

pub use self::bubblewrap::probe;
pub use self::disk::Disk;
pub(crate) use self::folders::sweep;
pub use self::host::Host;

const ERASE_EVERY: std::time::Duration = std::time::Duration::from_secs(2);

pub(crate) async fn run(
    workspaces: Workspaces,
    system: Caller,
    host: Arc<Host>,
    stop: CancellationToken,
) {
    let (mut pace, mut jobs) = (Pace::new(&workspaces, &system), JoinSet::new());
    let mut retry = Retry::default();
    let launching = async {
        loop {
            match launch_next(&workspaces, &system, &host, &mut jobs, &stop).await {
                Ok(true) => {}
                Ok(false) => pace.wait(None).await,
                Err(error) => {
                    tracing::error!(%error, "no sandbox can be launched, and it will be tried again");
                    tokio::time::sleep(retry.next_wait()).await;
                }
            }
            while jobs.try_join_next().is_some() {}
        }
    };
    let erasing = erase_folders(&workspaces, &system, &host);
    stop.run_until_cancelled(async { tokio::join!(launching, erasing) }).await;
    jobs.join_all().await;
}

/// Removes the work folders of redacted runs. It looks again and again, since a run that is being
/// stopped may still write to its own.
async fn erase_folders(workspaces: &Workspaces, system: &Caller, host: &Host) {
    loop {
        tokio::time::sleep(ERASE_EVERY).await;
        let erased = workspaces.read(system, launch::erased_folders).await;
        for run in erased.unwrap_or_default() {
            let removing = async { folders::remove(&folders::of_run(&host.data, run)?).await };
            if let Err(error) = removing.await {
                tracing::warn!(%error, %run, "a redacted run's work folder cannot be removed");
            }
        }
    }
}

/// Says whether any run was waiting.
async fn launch_next(
    workspaces: &Workspaces,
    system: &Caller,
    host: &Arc<Host>,
    jobs: &mut JoinSet<()>,
    stop: &CancellationToken,
) -> Result<bool> {
    let Some(&id) = workspaces.read(system, launch::waiting).await?.first() else {
        return Ok(false);
    };
    let permit = Arc::clone(&host.permits).acquire_owned().await;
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
    Ok(true)
}
