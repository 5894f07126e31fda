//! One sandbox run, from its claim to its handover. The runner stays outside the sandbox, and it
//! alone holds the handover token.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use byline_core::batch::Batch;
use byline_types::api::RunStatus;
use byline_types::entry::{EntryKind, Handover, Payload};
use byline_types::id::{RunId, ThreadId};
use byline_workspace::agents::sandboxes::launch::{self, Claim};
use byline_workspace::agents::sandboxes::steering;
use byline_workspace::agents::{append, handover};
use byline_workspace::conversation::producers::Sequencing;
use byline_workspace::{Caller, Error, Result, Workspaces};
use tokio_util::sync::CancellationToken;

use super::context::RunContext;
use super::host::Host;
use crate::retry::Retry;
use crate::runner::{Echo, Failure, FailureClass, SteeringQueue, TranscriptWriter};

/// How soon a stop is noticed when the log is busy, and an expiry when it is quiet.
const CHECK_EVERY: [Duration; 2] = [Duration::from_millis(100), Duration::from_secs(2)];

pub(super) async fn supervise(
    workspaces: Workspaces,
    system: Caller,
    host: &Host,
    claim: Claim,
    stop: CancellationToken,
) -> Result<()> {
    let working = async {
        tokio::select! {
            status = work(&workspaces, &system, host, &claim, &stop) => status,
            refused = until_refused(&workspaces, &claim.as_run) => Err(refused),
        }
    };
    let status = match working.await {
        Ok(status) => status,
        Err(error) if error.refusal().is_some() => RunStatus::Cancelled,
        Err(error) => {
            tracing::error!(%error, run = %claim.id, "a run's transcript cannot be stored");
            RunStatus::Failed
        }
    };
    if claim.plan.as_ref().map_or(true, |plan| plan.takes_steering) {
        let id = claim.id;
        workspaces.write(&system, move |op| steering::close(op, id)).await?;
    }
    let handover = Handover { child_thread_id: claim.thread, run_id: claim.id, status };
    append(&workspaces, &claim.as_runner, claim.parent, handover.request().into()).await
}

async fn work(
    workspaces: &Workspaces,
    system: &Caller,
    host: &Host,
    claim: &Claim,
    stop: &CancellationToken,
) -> Result<RunStatus> {
    let mask = workspaces.read(&claim.as_run, launch::check).await?.with(claim.token.clone());
    let shown = claim.plan.as_ref().ok().filter(|plan| !plan.is_private);
    let room = shown.map_or(0, |plan| (plan.environment.limits.output_mib as usize) << 20);
    let (transcript, queue) = TranscriptWriter::new(Arc::new(mask), room, Echo::Nowhere);
    let working = async move {
        let steering = &SteeringQueue::default();
        let failure = match &claim.plan {
            Err(cause) => Some(Failure::new(FailureClass::Setup, cause).entry()),
            Ok(plan) => {
                let footprint = host.disk.footprint(claim.id, plan.environment.limits.disk_mib);
                let transcript = &transcript;
                let context = RunContext {
                    workspaces,
                    system,
                    host,
                    claim,
                    plan,
                    transcript,
                    steering,
                    footprint,
                };
                let steered = async {
                    tokio::select! {
                        failure = context.work() => failure,
                        never = relay(workspaces, system, claim.id, steering), if plan.takes_steering => match never {},
                    }
                };
                match stop.run_until_cancelled(steered).await {
                    Some(failure) => failure.map(|failure| failure.entry()),
                    None => {
                        let id = claim.id;
                        workspaces.write(system, move |op| handover::cut_short(op, id)).await?;
                        let stopped = Failure::new(FailureClass::Exit, "the server was stopped");
                        Some(stopped.entry().with("outcome", "unknown"))
                    }
                }
            }
        };
        let status = if failure.is_some() { RunStatus::Failed } else { RunStatus::Completed };
        if let Some(failure) = failure {
            transcript.post(failure).await;
        }
        transcript
            .post(Payload::of(EntryKind::StatusChanged).with("status", status.as_str()))
            .await;
        Ok(status)
    };
    let heartbeat = workspaces.settings().stuck_after / 3;
    let forwarding = queue
        .forward(heartbeat, |entries| append(workspaces, &claim.as_run, claim.thread, entries));
    Ok(tokio::try_join!(working, forwarding)?.0)
}

/// Queues the asker's messages for the agent, as they come.
async fn relay(
    workspaces: &Workspaces,
    system: &Caller,
    id: RunId,
    queue: &SteeringQueue,
) -> Infallible {
    let mut known = 0;
    loop {
        // The director hands a message over with no entry of its own, so there is none to wait for.
        let messages = workspaces.read(system, move |op| steering::messages(op, id, known)).await;
        for (id, text) in messages.unwrap_or_default() {
            known += 1;
            text.into_iter().for_each(|text| queue.add(id, text));
        }
        tokio::time::sleep(CHECK_EVERY[0]).await;
    }
}

/// Outlasts a database that is away for less than a run may be silent, and stores nothing twice.
async fn append(
    workspaces: &Workspaces,
    caller: &Caller,
    thread: ThreadId,
    entries: Vec<Payload>,
) -> Result<()> {
    let (caller, started) = (caller.once(), tokio::time::Instant::now());
    let mut retry = Retry::default();
    loop {
        match append::append_once(
            workspaces,
            &caller,
            thread,
            Batch::new(&entries)?,
            Sequencing::default(),
        )
        .await
        {
            Err(Error::Store(_)) if started.elapsed() < workspaces.settings().stuck_after => {
                tokio::time::sleep(retry.next_wait()).await
            }
            outcome => return outcome.map(drop),
        }
    }
}

/// Returns once the run was stopped or timed out, or its principal has lost the right to it.
async fn until_refused(workspaces: &Workspaces, as_run: &Caller) -> Error {
    let mut changes = workspaces.changes(as_run.workspace());
    loop {
        tokio::time::sleep(CHECK_EVERY[0]).await;
        let _ = tokio::time::timeout(CHECK_EVERY[1], changes.changed()).await;
        match workspaces.read(as_run, launch::check).await {
            Ok(_) | Err(Error::Store(_) | Error::TooSlow) => {}
            Err(refused) => return refused,
        }
    }
}
