//! A sandbox's first process. It leads a loopback port to the proxy's socket, holds the whole
//! sandbox to its limits, and takes every other process with it when it ends.

use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{self, DumpableBehavior, Resource, Rlimit, WaitOptions};
use tokio::net::{TcpListener, UnixStream};
use tokio::signal::unix::{SignalKind, signal};

use super::paths::RUNTIME_DIR;

/// As the first argument, it makes the binary a sandbox's first process.
pub const FLAG: &str = "--sandbox-init";
/// After [`FLAG`], outside the sandbox: it joins the cgroup that follows, and becomes the rest.
pub(super) const JOIN: &str = "--join";
pub(super) const VARIABLE_PREFIX: &str = "BYLINE_INSIDE_";
pub(super) const ADDRESS: &str = "127.0.0.1:7420";
pub(super) const SOCKET: &str = "proxy.sock";
const WATCH_EVERY: Duration = Duration::from_millis(100);
/// The shell's code for a process that was killed.
const KILLED: u8 = 137;
/// This process's allocator has reserved more than a small limit allows, so the shell sets that one.
const LIMITED: &str = r#"ulimit -c 0 && ulimit -d "$1" && shift && exec "$@""#;

/// Takes the limits on memory and processes, and then the command. Gives the exit code.
pub fn main(arguments: &[OsString]) -> u8 {
    if let [flag, cgroup, program, rest @ ..] = arguments
        && flag == JOIN
    {
        let joined = std::fs::write(cgroup, std::process::id().to_string());
        let error = joined.map_or_else(|error| error, |()| Command::new(program).args(rest).exec());
        eprintln!("bwrap: it cannot be started in its cgroup: {error}");
        return KILLED;
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let outcome =
        runtime.map_err(Into::into).and_then(|runtime| runtime.block_on(supervise(arguments)));
    outcome.unwrap_or_else(|error| {
        eprintln!("\nbyline: {error:#}");
        KILLED
    })
}

async fn supervise(arguments: &[OsString]) -> Result<u8> {
    let [memory_mib, processes, words @ ..] = arguments else {
        bail!("this is not for running by hand")
    };
    let number = |text: &OsString| text.to_string_lossy().parse::<u64>();
    let (memory_kib, processes) = (number(memory_mib)? << 10, number(processes)?);
    // The agent is the same user, and could otherwise trace this process and lift the limits.
    process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    // The kernel's limit stops a fork bomb between two looks. It does not bind root, so both are kept.
    let most =
        Some((2 * processes).min(process::getrlimit(Resource::Nproc).maximum.unwrap_or(u64::MAX)));
    process::setrlimit(Resource::Nproc, Rlimit { current: most, maximum: most })?;

    tokio::spawn(forward(TcpListener::bind(ADDRESS).await?));
    let mut ended = signal(SignalKind::child())?;
    let variables = std::env::vars()
        .filter_map(|(name, value)| Some((name.strip_prefix(VARIABLE_PREFIX)?.to_owned(), value)));
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", LIMITED, "byline", &memory_kib.to_string()])
        .args(words)
        .env_clear()
        .envs(variables);
    #[cfg(target_os = "linux")]
    super::syscall_filter::apply().context("the system call filter cannot be set")?;
    let agent = shell.spawn().context("the sandbox has no /bin/sh")?.id();

    let mut watch =
        tokio::time::interval_at(tokio::time::Instant::now() + WATCH_EVERY, WATCH_EVERY);
    loop {
        tokio::select! {
            _ = ended.recv() => while let Ok(Some((child, status))) = process::wait(WaitOptions::NOHANG) {
                if child.as_raw_pid().cast_unsigned() == agent {
                    return Ok(crate::runner::shell_code(ExitStatus::from_raw(status.as_raw())));
                }
            },
            _ = watch.tick() => match resource_usage()? {
                _ if is_abandoned()? => return Ok(KILLED),
                (tasks, _) if tasks > processes => bail!("the sandbox went over its limit of {processes} processes"),
                (_, kib) if kib > memory_kib => bail!("the sandbox went over its limit of {} MiB of memory", memory_kib >> 10),
                _ => {}
            },
        }
    }
}

async fn forward(listener: TcpListener) {
    loop {
        let Ok((mut inside, _)) = listener.accept().await else {
            tokio::time::sleep(WATCH_EVERY).await;
            continue;
        };
        tokio::spawn(async move {
            inside.set_nodelay(true)?;
            let mut outside = UnixStream::connect(format!("{RUNTIME_DIR}/{SOCKET}")).await?;
            tokio::io::copy_bidirectional(&mut inside, &mut outside).await
        });
    }
}

/// Whether the runner has closed its end of standard error, as it does by dying.
fn is_abandoned() -> Result<bool> {
    let stderr = std::io::stderr();
    Ok(poll(&mut [PollFd::new(&stderr, PollFlags::empty())], Some(&Timespec::default()))? > 0)
}

/// How many threads the sandbox has, and how many KiB of memory that no file backs.
fn resource_usage() -> Result<(u64, u64)> {
    let (mut tasks, mut kib) = (0, 0);
    for entry in std::fs::read_dir("/proc")?.flatten() {
        if entry.file_name().to_string_lossy().parse().is_ok_and(|pid: u32| pid > 1) {
            // A process may end while it is looked at.
            let status = std::fs::read(entry.path().join("status")).unwrap_or_default();
            let status = String::from_utf8_lossy(&status);
            let field = |name: &str| -> u64 {
                let value = status
                    .lines()
                    .find_map(|line| line.strip_prefix(name)?.split_whitespace().next());
                value.and_then(|value| value.parse().ok()).unwrap_or(0)
            };
            tasks += field("Threads:");
            kib += field("RssAnon:") + field("RssShmem:");
        }
    }
    Ok((tasks, kib))
}
