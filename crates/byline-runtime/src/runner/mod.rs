//! Drives an agent's process in its protocol, and mirrors its work as transcript. Sandboxes and
//! `byline run` both use this.

mod acp;
mod failure;
mod line_reader;
mod mirror;
mod outcome;
mod pi;
mod process;
mod task;

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use anyhow::Result;
use byline_core::api::Protocol;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::ChildStdin;
use tokio_util::sync::CancellationToken;

pub use self::failure::{Class, Failure};
pub(crate) use self::line_reader::lines;
pub use self::mirror::{Backlog, Echo, Mirror};
pub use self::outcome::Outcome;
pub use self::process::{Pipes, Process};
pub use self::task::Brief;

/// A process that left the command's group may hold its pipes open for ever.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// Runs a process to its end. Once `halt` is cancelled, the process is asked to stop, and then killed.
pub async fn drive(
    (mut process, pipes): (Process, Pipes),
    brief: &Brief,
    mirror: &Mirror,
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
        let (stdout, stderr) = (until(stdout, &silence), until(stderr, &silence));
        let conversing = async {
            match brief.protocol {
                Protocol::Acp => {
                    let outcome = acp::converse(stdin, stdout, brief, mirror).await;
                    // An agent that has crashed is about to exit, with a code that says more.
                    if outcome.failure.is_some() {
                        let _ = tokio::time::timeout(LAST_WORDS, is_over.cancelled()).await;
                    }
                    has_answered.cancel();
                    outcome
                }
                Protocol::Pi => {
                    give(stdin, &brief.task);
                    Outcome { failure: pi::follow(stdout, mirror).await, ..Outcome::default() }
                }
                _ => {
                    give(stdin, &brief.task);
                    Outcome { stdout: mirror.copy("stdout", stdout).await, ..Outcome::default() }
                }
            }
        };
        let both = async { tokio::join!(conversing, mirror.copy("stderr", stderr)) };
        let mut both = std::pin::pin!(both);
        let (outcome, stderr) = tokio::select! {
            heard = &mut both => heard,
            () = async { is_over.cancelled().await; tokio::time::sleep(LAST_WORDS).await } => {
                silence.cancel();
                both.await
            }
        };
        Ok(Outcome { stderr, ..outcome })
    };
    let (exit, mut outcome) = tokio::try_join!(waiting, talking)?;
    mirror.say_last_words().await;
    if let Some(exit) = exit.filter(|exit| !exit.success()) {
        outcome.code = shell_code(exit);
        let ended = Failure::of_exit(outcome.code, &outcome.stderr);
        outcome.failure = outcome.failure.filter(|told| told.class != Class::Exit).or(Some(ended));
    }
    Ok(outcome)
}

pub fn shell_code(exit: ExitStatus) -> u8 {
    let code = exit.code().or(exit.signal().map(|signal| 128 + signal));
    code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1)
}

/// Writes a task to a command, which is free not to read it.
pub fn give(stdin: Option<ChildStdin>, task: &str) {
    if let Some(mut stdin) = stdin {
        let task = task.to_owned();
        tokio::spawn(async move { stdin.write_all(task.as_bytes()).await });
    }
}

/// A pipe that ends once `silence` is cancelled and it has given what it held by then.
fn until(
    pipe: impl AsyncRead + Send + Unpin + 'static,
    silence: &CancellationToken,
) -> impl AsyncRead + Send + Unpin + 'static {
    /// The most that Linux lets a pipe hold.
    const PIPE_BYTES: usize = 1024 * 1024;
    let read = async |(mut pipe, silence, late): (_, CancellationToken, usize)| {
        let mut bytes = Vec::with_capacity(mirror::READ_BYTES);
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
