//! Drives an agent's process in its protocol, and mirrors its work as transcript. Sandboxes and
//! `byline run` both use this.

mod acp;
mod failure;
mod line_reader;
mod outcome;
mod pi;
mod process;
mod steering;
mod task;
mod transcript;

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use anyhow::Result;
use byline_types::api::Protocol;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::ChildStdin;
use tokio_util::sync::CancellationToken;

pub use self::failure::{Failure, FailureClass};
pub(crate) use self::line_reader::lines;
pub use self::outcome::Outcome;
pub use self::process::{Pipes, Process};
pub use self::steering::SteeringQueue;
pub use self::task::AgentTask;
pub use self::transcript::{Echo, TranscriptQueue, TranscriptWriter};

/// A process that left the command's group may hold its pipes open for ever.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

/// Runs a process to its end. Once `halt` is cancelled, the process is asked to stop, and then killed.
pub async fn drive(
    (mut process, pipes): (Process, Pipes),
    agent_task: &AgentTask<'_>,
    transcript: &TranscriptWriter,
    halt: &CancellationToken,
) -> Result<Outcome> {
    let Pipes { stdin, stdout, stderr } = pipes;
    let (is_over, has_answered) = (CancellationToken::new(), CancellationToken::new());
    let silence = CancellationToken::new();
    let waiting = async {
        let exit = tokio::select! {
            exit = process.wait() => Some(exit?),
            () = halt.cancelled() => None,
            () = has_answered.cancelled() => None,
        };
        process.end().await;
        is_over.cancel();
        anyhow::Ok(exit)
    };
    let talking = async {
        let (stdout, stderr) =
            (read_until_cancelled(stdout, &silence), read_until_cancelled(stderr, &silence));
        let conversing = async {
            match agent_task.protocol {
                Protocol::Acp => {
                    let outcome = acp::run_session(stdin, stdout, agent_task, transcript).await;
                    // An agent that has crashed is about to exit, with a code that says more.
                    if outcome.failure.is_some() {
                        let _ = tokio::time::timeout(DRAIN_TIMEOUT, is_over.cancelled()).await;
                    }
                    has_answered.cancel();
                    outcome
                }
                Protocol::Pi => {
                    let failure = match agent_task.steering {
                        Some(steering) => {
                            pi::converse((stdin, stdout), &agent_task.task, steering, transcript)
                                .await
                        }
                        None => {
                            write_stdin(stdin, &agent_task.task);
                            pi::follow(stdout, transcript).await
                        }
                    };
                    Outcome { failure, ..Outcome::default() }
                }
                _ => {
                    write_stdin(stdin, &agent_task.task);
                    Outcome {
                        stdout: transcript.copy("stdout", stdout).await,
                        ..Outcome::default()
                    }
                }
            }
        };
        let both = async { tokio::join!(conversing, transcript.copy("stderr", stderr)) };
        let mut both = std::pin::pin!(both);
        let (outcome, stderr) = tokio::select! {
            heard = &mut both => heard,
            () = async { is_over.cancelled().await; tokio::time::sleep(DRAIN_TIMEOUT).await } => {
                silence.cancel();
                both.await
            }
        };
        Ok(Outcome { stderr, ..outcome })
    };
    let (exit, mut outcome) = tokio::try_join!(waiting, talking)?;
    transcript.flush_final_message().await;
    if let Some(exit) = exit.filter(|exit| !exit.success()) {
        outcome.code = shell_code(exit);
        let ended = Failure::of_exit(outcome.code, &outcome.stderr);
        outcome.failure =
            outcome.failure.filter(|told| told.class != FailureClass::Exit).or(Some(ended));
    }
    Ok(outcome)
}

pub fn shell_code(exit: ExitStatus) -> u8 {
    let code = exit.code().or(exit.signal().map(|signal| 128 + signal));
    code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1)
}

/// Writes a task to a command, which is free not to read it.
pub fn write_stdin(stdin: Option<ChildStdin>, task: &str) {
    if let Some(mut stdin) = stdin {
        let task = task.to_owned();
        tokio::spawn(async move { stdin.write_all(task.as_bytes()).await });
    }
}

/// A pipe that ends once `silence` is cancelled and it has given what it held by then.
fn read_until_cancelled(
    pipe: impl AsyncRead + Send + Unpin + 'static,
    silence: &CancellationToken,
) -> impl AsyncRead + Send + Unpin + 'static {
    /// The most that Linux lets a pipe hold.
    const PIPE_BYTES: usize = 1024 * 1024;
    let read = async |(mut pipe, silence, late): (_, CancellationToken, usize)| {
        let mut bytes = Vec::with_capacity(transcript::READ_BYTES);
        let count = tokio::select! {
            biased;
            count = AsyncReadExt::read_buf(&mut pipe, &mut bytes) => count?,
            () = silence.cancelled() => 0,
        };
        let late = late + if silence.is_cancelled() { count } else { 0 };
        let goes_on = count > 0 && late <= PIPE_BYTES;
        std::io::Result::Ok(goes_on.then(|| (std::io::Cursor::new(bytes), (pipe, silence, late))))
    };
    let chunks = futures_util::stream::try_unfold((pipe, silence.clone(), 0), read);
    tokio_util::io::StreamReader::new(Box::pin(futures_util::StreamExt::fuse(chunks)))
}
