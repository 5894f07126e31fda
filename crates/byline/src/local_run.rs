//! Runs a command on this machine as a run: mirrors what it prints, keeps the run alive, and hands over.
//!
//! The runner keeps the handover token. The command gets only the run's own.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use byline_client::api::{self, Protocol, Run, RunStatus};
use byline_client::{Client, Handover, Payload};
use byline_core::mask::Mask;
use byline_runtime::runner::{
    self, AgentTask, Echo, Failure, FailureClass, Process, TranscriptWriter,
};
use byline_types::entry::EntryKind;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// A run outlives a restart of the server, if that takes less than this.
const RETRY_FOR: Duration = Duration::from_secs(10 * 60);
/// How soon a run that was stopped from elsewhere is noticed.
const CHECK_EVERY: Duration = Duration::from_millis(500);
/// The shell's codes for a command that could not be found, and for one that was interrupted.
const NOT_STARTED: u8 = 127;
const INTERRUPTED: u8 = 130;
/// Output past this is still shown in the terminal, and is not stored.
const MIRRORED_BYTES: usize = 16 * 1024 * 1024;

pub struct Job<'a> {
    pub client: &'a Client,
    pub run: &'a Run,
    pub command: &'a [String],
    pub protocol: Protocol,
    /// With none, the command reads this process's own input.
    pub task: Option<String>,
    pub starter_token: &'a str,
    /// Echo the command's output on standard error, leaving standard output for the result.
    pub quiet_stdout: bool,
    /// Grant an ACP agent's requests without asking.
    pub allow_all: bool,
}

pub struct Ending {
    pub status: RunStatus,
    pub code: u8,
    pub cause: String,
}

impl Ending {
    fn cancelled(cause: &str) -> Self {
        Self { status: RunStatus::Cancelled, code: INTERRUPTED, cause: cause.into() }
    }
}

pub async fn supervise(job: Job<'_>) -> Result<Ending> {
    let Job { client, run, .. } = job;
    let lost = "the run's tokens were lost with a dropped connection; start it again";
    let (token, handover_token) =
        run.token.as_deref().zip(run.handover_token.as_deref()).context(lost)?;
    let as_run = client.with_token(token).with_patience(RETRY_FOR);
    let mask = Mask::new([token, job.starter_token].map(String::from));
    let heartbeat = Duration::from_secs(run.stuck_after_seconds.unwrap_or(60)) / 3;
    let echo = if job.quiet_stdout { Echo::Stderr } else { Echo::Terminal };
    let (transcript, queue) = TranscriptWriter::new(Arc::new(mask), MIRRORED_BYTES, echo);
    let store = async |entries| anyhow::Ok(as_run.append(run.thread_id, entries).await.map(drop)?);

    let mut ending = match tokio::try_join!(
        work(&job, &as_run, token, transcript),
        queue.forward(heartbeat, store)
    ) {
        Ok((ending, ())) => ending,
        Err(error) if error.downcast_ref().and_then(byline_client::Error::status) == Some(401) => {
            let status = client
                .get(api::GET_RUN, run.id)
                .await
                .map_or(RunStatus::Cancelled, |run| run.status);
            let status = if status.is_final() { status } else { RunStatus::Cancelled };
            Ending {
                status,
                ..Ending::cancelled(&format!(
                    "the run was ended as {status}, so its command was stopped"
                ))
            }
        }
        Err(error) => Ending {
            status: RunStatus::Failed,
            code: crate::exit::FAILED,
            cause: format!("{error:#}"),
        },
    };

    let handover =
        Handover { child_thread_id: run.thread_id, run_id: run.id, status: ending.status };
    let as_runner = as_run.with_token(handover_token);
    let pair = as_runner.append(run.parent_thread_id, handover.request().into()).await?;
    // The reconciler may have been first, and then its word stands.
    let stored = pair.last().and_then(|chat| chat.payload.as_chat()?.handover);
    if let Some(Handover { status, .. }) = stored.filter(|stored| stored.status != ending.status) {
        ending = Ending {
            status,
            code: crate::exit::FAILED,
            cause: format!("the run had already ended as {status}"),
        };
    }
    Ok(ending)
}

async fn work(
    job: &Job<'_>,
    as_run: &Client,
    token: &str,
    transcript: TranscriptWriter,
) -> Result<Ending> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let started = Payload::of(EntryKind::CodingSessionStarted).with("command", job.command);
    transcript
        .post(job.task.iter().fold(started, |entry, task| entry.with("task", task.as_str())))
        .await;
    let (thread, mut words) = (job.run.thread_id.to_string(), job.command.to_vec());
    if job.protocol == Protocol::Pi {
        words.extend(["--mode", "json"].map(String::from));
    }
    let process = match Process::local(
        &words,
        &environment(job.client, &thread, token),
        job.task.is_some(),
    ) {
        Ok(process) => process,
        Err(error) => {
            let failure = Failure {
                code: Some(NOT_STARTED),
                ..Failure::new(FailureClass::Exit, format!("{error:#}"))
            };
            return Ok(failed(failure, &transcript).await);
        }
    };

    let folder = std::env::current_dir()?.display().to_string();
    let agent_task = AgentTask {
        protocol: job.protocol,
        task: job.task.clone().unwrap_or_default(),
        folder,
        session: None,
        steering: None,
        consent: (!job.allow_all && std::io::IsTerminal::is_terminal(&std::io::stdin()))
            .then_some(ask),
    };
    let halt = CancellationToken::new();
    let mut driving = std::pin::pin!(runner::drive(process, &agent_task, &transcript, &halt));
    let halted = tokio::select! {
        biased;
        _ = interrupt.recv() => Ok("the run was interrupted"),
        _ = terminate.recv() => Ok("the run was terminated"),
        error = until_refused(as_run, job.run) => Err(error),
        outcome = &mut driving => return Ok(conclude(outcome?, &transcript).await),
    };
    halt.cancel();
    let (outcome, cause) = (driving.await?, halted?);
    if let Some(report) = outcome.report() {
        transcript.post(report).await;
    }
    Ok(Ending::cancelled(cause))
}

async fn conclude(outcome: runner::Outcome, transcript: &TranscriptWriter) -> Ending {
    if let Some(report) = outcome.report() {
        transcript.post(report).await;
    }
    match outcome.failure {
        // Ctrl-C reaches the command as well as the runner, and the command may be quicker.
        Some(_) if outcome.code == INTERRUPTED => Ending::cancelled("the run was interrupted"),
        Some(failure) => failed(failure, transcript).await,
        None => Ending { status: RunStatus::Completed, code: 0, cause: String::new() },
    }
}

async fn failed(failure: Failure, transcript: &TranscriptWriter) -> Ending {
    transcript.post(failure.entry()).await;
    Ending {
        status: RunStatus::Failed,
        code: failure.code.unwrap_or(crate::exit::FAILED),
        cause: failure.message,
    }
}

/// What a command needs to reach its thread.
pub fn environment<'a>(
    client: &'a Client,
    thread: &'a str,
    token: &'a str,
) -> [(&'static str, &'a str); 4] {
    [
        ("BYLINE_URL", client.url()),
        ("BYLINE_WORKSPACE", client.workspace()),
        ("BYLINE_THREAD", thread),
        ("BYLINE_TOKEN", token),
    ]
}

async fn until_refused(as_run: &Client, run: &Run) -> byline_client::Error {
    loop {
        tokio::time::sleep(CHECK_EVERY).await;
        if let Err(error) = as_run.get(api::GET_RUN, run.id).await {
            return error;
        }
    }
}

/// There is no sandbox here, so whoever is at the terminal decides what the agent may do.
fn ask(what: &str) -> bool {
    eprintln!("The agent asks to: {}", crate::output::printable(what));
    crate::input::agrees("Allow it?").unwrap_or(false)
}
